// Reads a topic with librdkafka and does nothing with it. It prints the seconds that so many messages took.
//
//   bare_consumer BROKERS TOPIC PARTITIONS MESSAGES [PROPERTY VALUE]...

#include <librdkafka/rdkafka.h>

#include <chrono>
#include <cstdio>
#include <span>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  const std::span words(argv, argc);
  const auto started = std::chrono::steady_clock::now();
  rd_kafka_conf_t* configuration = rd_kafka_conf_new();
  std::vector<const char*> properties{
      "bootstrap.servers",        words[1], "group.id", "bare", "enable.auto.commit", "false",
      "enable.auto.offset.store", "false"};
  properties.insert(properties.end(), words.begin() + 5, words.end());
  for (size_t i = 0; i < properties.size(); i += 2) {
    if (rd_kafka_conf_set(configuration, properties[i], properties[i + 1], nullptr, 0) != RD_KAFKA_CONF_OK)
      return 2;
  }
  rd_kafka_t* consumer = rd_kafka_new(RD_KAFKA_CONSUMER, configuration, nullptr, 0);
  rd_kafka_topic_partition_list_t* partitions = rd_kafka_topic_partition_list_new(1);
  for (int id = 0; id < std::stoi(words[3]); ++id)
    rd_kafka_topic_partition_list_add(partitions, words[2], id)->offset = 0;
  rd_kafka_assign(consumer, partitions);

  rd_kafka_queue_t* queue = rd_kafka_queue_get_consumer(consumer);
  std::vector<rd_kafka_message_t*> batch(4096);
  for (long left = std::stol(words[4]); left > 0;) {
    const ssize_t count = rd_kafka_consume_batch_queue(queue, 10, batch.data(), batch.size());
    for (rd_kafka_message_t* message : std::span(batch.data(), count)) {
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) return 1;
      rd_kafka_message_destroy(message);
    }
    left -= count;
  }
  std::printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
}
