package weir.flink;

import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.connector.kafka.sink.internal.TransactionalIdFactory;
import org.apache.flink.util.IOUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.slf4j.LoggerFactory;

/**
 * Commits the transactions of completed checkpoints, and fails the job if Kafka has aborted one. Flink's own
 * committer, which does the work, would only log that, and go on without the output.
 *
 * <p>The sink's `acceptedLoss` is the number of a checkpoint. A job that is restored goes on past the lost
 * transactions up to that one.
 */
@SuppressWarnings("try") // Flink's interface lets close() throw anything
final class TopicCommitter implements Committer<KafkaCommittable> {
  private enum Outcome { OPEN, COMMITTED, ABORTED, UNKNOWN }

  private final TopicSink sink;
  private final CommitterInitContext context;
  /** Flink's committer finds its writer by the prefix, which is only known once the state is restored. */
  private final Map<String, Committer<KafkaCommittable>> byPrefix = new HashMap<>();

  TopicCommitter(TopicSink sink, CommitterInitContext context) {
    this.sink = sink;
    this.context = context;
  }

  @Override
  public void commit(Collection<CommitRequest<KafkaCommittable>> requests)
      throws IOException, InterruptedException {
    for (CommitRequest<KafkaCommittable> request : requests) {
      String prefix = TransactionalIdFactory.extractPrefix(request.getCommittable().getTransactionalId());
      Attempt attempt = new Attempt(request);
      byPrefix.computeIfAbsent(prefix, text -> sink.withPrefix(text).createCommitter(context))
          .commit(List.of(attempt));
      if (attempt.failure == null) continue;
      Outcome outcome = outcomeOf(request.getCommittable());
      switch (outcome) {
        case OPEN -> request.signalFailedWithUnknownReason(attempt.failure);
        case COMMITTED -> request.signalAlreadyCommitted();
        case ABORTED, UNKNOWN -> {
          reportLoss(request.getCommittable().getTransactionalId(), outcome);
          request.signalFailedWithKnownReason(attempt.failure);
        }
      }
    }
  }

  /** A restored job commits its checkpoint's transactions again, and Kafka 4 may refuse a second commit. */
  private Outcome outcomeOf(KafkaCommittable transaction) throws IOException, InterruptedException {
    String id = transaction.getTransactionalId();
    TransactionDescription found;
    try (Admin admin = Admin.create(sink.properties().resolve())) {
      found = admin.describeTransactions(List.of(id)).description(id).get();
    } catch (ExecutionException failure) {
      if (failure.getCause() instanceof TransactionalIdNotFoundException) return Outcome.UNKNOWN;
      throw new IOException("cannot find out what became of transaction " + id, failure.getCause());
    }
    // Ending a transaction raises the epoch by one at most. A higher epoch is that of a later transaction.
    int laterEpochs = found.producerEpoch() - transaction.getEpoch();
    if (found.producerId() != transaction.getProducerId() || laterEpochs > 1) return Outcome.UNKNOWN;
    return switch (found.state()) {
      case ONGOING -> laterEpochs == 0 ? Outcome.OPEN : Outcome.UNKNOWN;
      case PREPARE_COMMIT, COMPLETE_COMMIT -> Outcome.COMMITTED;
      case PREPARE_EPOCH_FENCE, PREPARE_ABORT, COMPLETE_ABORT -> Outcome.ABORTED;
      default -> Outcome.UNKNOWN;
    };
  }

  /** Throws unless the user has accepted this loss. */
  private void reportLoss(String id, Outcome outcome) {
    String loss = outcome == Outcome.ABORTED
        ? "output of sink \"" + sink.name() + "\" is lost: Kafka has aborted transaction " + id
        : "output of sink \"" + sink.name() + "\" may be lost: Kafka cannot tell if it committed " + id;
    // An id ends with the number of the first checkpoint that can hold its transaction.
    long checkpoint = Long.parseLong(id.substring(id.lastIndexOf('-') + 1));
    long restored = context.getRestoredCheckpointId().orElse(0);
    if (checkpoint <= Math.min(restored, sink.acceptedLoss())) {
      LoggerFactory.getLogger(TopicCommitter.class).warn(loss);
      return;
    }
    throw new WeirException("58000", loss,
        "A transaction times out after "
            + sink.properties().resolve().getProperty(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG)
            + (" ms. To write its rows again, start from an earlier savepoint or afresh. To go on without "
                + "them, ")
            + "restore this checkpoint with -D " + WeirJob.ACCEPT_LOSS.key() + "="
            + Math.max(checkpoint, restored));
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(byPrefix.values());
  }

  /** Keeps the failure of a commit, and passes all else on to Flink. */
  private static final class Attempt implements CommitRequest<KafkaCommittable> {
    private final CommitRequest<KafkaCommittable> request;
    private Throwable failure;

    Attempt(CommitRequest<KafkaCommittable> request) { this.request = request; }

    @Override
    public void signalFailedWithKnownReason(Throwable reason) {
      failure = reason;
    }

    @Override
    public void signalFailedWithUnknownReason(Throwable reason) {
      failure = reason;
    }

    @Override
    public KafkaCommittable getCommittable() {
      return request.getCommittable();
    }

    @Override
    public int getNumberOfRetries() {
      return request.getNumberOfRetries();
    }

    @Override
    public void retryLater() {
      request.retryLater();
    }

    @Override
    public void updateAndRetryLater(KafkaCommittable transaction) {
      request.updateAndRetryLater(transaction);
    }

    @Override
    public void signalAlreadyCommitted() {
      request.signalAlreadyCommitted();
    }
  }
}
