package weir.flink;

import static weir.flink.Native.utf8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.core.memory.ManagedMemoryUseCase;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupStatePartitionStreamProvider;
import org.apache.flink.runtime.state.KeyedStateCheckpointOutputStream;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Runs the shards that are its key groups. Each is saved as its group's raw state, so Flink can move it when
 * it rescales.
 */
final class ShardOperator extends WeirOperator<Chunk> {
  private static final long serialVersionUID = 1;
  private static final int WAITING_ROWS = 9;
  private static final int ROWS_FOR_A_SHARD = 1024;

  /** A Kafka partition has no file. */
  record Partition(String stream, int number, String file, long watermark) implements Serializable {}

  private final int shards;
  private final Partition[] partitions;
  private final boolean hasOwnMemoryLimit;
  /**
   * Shards with no saved state are new, or else had finished, as Flink keeps nothing of a finished subtask.
   * Those must not emit what their tables give again, so none starts before a parcel comes.
   */
  private transient boolean isDormant;

  ShardOperator(Setting setting, Description plan, List<Partition> partitions) {
    super(setting);
    this.shards = plan.shards();
    this.partitions = partitions.toArray(Partition[] ::new);
    this.hasOwnMemoryLimit = plan.memoryLimit() != null;
  }

  @Override
  protected boolean isUsingCustomRawKeyedState() {
    return true;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    if (getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks() != setting.receivers()) {
      throw new WeirException("0A000", "the job's parallelism has been changed while it ran",
          "Stop it with a savepoint, and run it again with --parallelism and --from-savepoint.");
    }
    openTask(getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
    if (!hasOwnMemoryLimit) Native.limitMemory(task, managedMemoryBytes());
    for (Partition partition : partitions) {
      Native.expect(
          task, utf8(partition.stream()), partition.number(), utf8(partition.file()), partition.watermark());
    }
    int restored = 0;
    for (KeyGroupStatePartitionStreamProvider group : context.getRawKeyedStateInputs()) {
      DataInputStream in = new DataInputStream(group.getStream());
      byte[] saved = new byte[in.readInt()];
      in.readFully(saved);
      Native.restore(task, saved);
      restored++;
    }
    isDormant = restored < ownShards().length;
  }

  private int[] ownShards() {
    KeyGroupRange groups = KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
        Native.SHARDS, setting.receivers(), getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
    return IntStream.rangeClosed(groups.getStartKeyGroup(), Math.min(groups.getEndKeyGroup(), shards - 1))
        .toArray();
  }

  @Override
  protected boolean hasWork() {
    return !isDormant;
  }

  private long managedMemoryBytes() {
    Environment environment = getContainingTask().getEnvironment();
    double share = config.getManagedMemoryFractionOperatorUseCaseOfSlot(ManagedMemoryUseCase.OPERATOR,
        environment.getJobConfiguration(), environment.getTaskManagerInfo().getConfiguration(),
        getUserCodeClassloader());
    return environment.getMemoryManager().computeMemorySize(share);
  }

  @Override
  public void processElement(StreamRecord<Chunk> parcel) throws IOException, InterruptedException {
    isDormant = false;
    Native.receive(task, parcel.getValue().data());
    if (Native.counter(task, WAITING_ROWS) >= (long) ROWS_FOR_A_SHARD * shards / setting.receivers()) {
      drain();
    } else {
      drainSoon();
    }
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    if (isDormant) return;
    KeyedStateCheckpointOutputStream groups = context.getRawKeyedOperatorStateOutput();
    DataOutputStream out = new DataOutputStream(groups);
    for (int shard : ownShards()) {
      byte[] saved = Native.save(task, shard);
      groups.startNewKeyGroup(shard);
      out.writeInt(saved.length);
      out.write(saved);
    }
  }
}
