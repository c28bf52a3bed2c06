import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;

/**
 * BROKERS create TOPIC PARTITIONS; BROKERS purge TOPIC OFFSET, for partition 0; or BROKERS forget GROUP 0,
 * which deletes a group's offsets as their expiry does.
 */
public class Topics {
  public static void main(String[] words) throws Exception {
    int number = Integer.parseInt(words[3]);
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", words[0]))) {
      if (words[1].equals("create")) {
        admin.createTopics(List.of(new NewTopic(words[2], number, (short) 1))).all().get();
      } else if (words[1].equals("forget")) {
        admin.deleteConsumerGroups(List.of(words[2])).all().get();
      } else {
        var partition = new TopicPartition(words[2], 0);
        admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(number))).all().get();
      }
    }
  }
}
