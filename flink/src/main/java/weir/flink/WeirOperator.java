package weir.flink;

import java.io.IOException;
import java.io.Serializable;
import java.util.concurrent.atomic.AtomicLongArray;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An operator whose work a weir_task does. Input may wait for more, but no longer than the linger time, and
 * never past a checkpoint's barrier.
 */
abstract class WeirOperator<IN>
    extends AbstractStreamOperator<Chunk> implements OneInputStreamOperator<IN, Chunk> {
  private static final long serialVersionUID = 1;
  private static final Logger REJECTIONS = LoggerFactory.getLogger("weir.rejected");
  private static final int MOST_LOGGED_REJECTIONS = 10;
  private static final int REJECTED = 3;
  private static final int PARCEL = 4;

  /** What all operators of one query have in common. `receivers` is the parallelism of its shards. */
  record Setting(Query query, String sink, int receivers, long lingerMillis) implements Serializable {}

  protected final Setting setting;
  protected transient long task;
  private transient int[] keysOfReceivers;
  private transient boolean hasTimer;
  private transient long loggedRejections;
  private transient Counter[] counters;
  /** Reporters read these from their own threads, which must not touch the task. */
  private transient AtomicLongArray counts;

  WeirOperator(Setting setting) { this.setting = setting; }

  protected final void openTask(int index) {
    try (Plan plan = new Plan(setting.query())) {
      setting.query().tableFiles().forEach(plan::load);
      task = Native.openTask(plan.handle(), index, setting.receivers());
    }
  }

  @Override
  public void open() throws Exception {
    keysOfReceivers = KeyGroups.keysOfSubtasks(setting.receivers());
    counters = new Counter[Count.values().length];
    counts = new AtomicLongArray(counters.length);
    MetricGroup group = getMetricGroup().addGroup("weir");
    for (Count count : Count.values()) {
      if (count.isGauge()) {
        group.gauge(count.label, (Gauge<Long>) () -> counts.get(count.ordinal()));
      } else {
        counters[count.ordinal()] = group.counter(count.label);
      }
    }
  }

  /** Gives the task any input that is still on this side. */
  protected void pushWaiting() throws IOException, InterruptedException {}

  protected boolean hasWork() { return true; }

  protected final void drainSoon() {
    if (hasTimer) return;
    hasTimer = true;
    long due = getProcessingTimeService().getCurrentProcessingTime() + setting.lingerMillis();
    getProcessingTimeService().registerTimer(due, time -> {
      hasTimer = false;
      drain();
    });
  }

  protected final void drain() throws IOException, InterruptedException {
    if (!hasWork()) return;
    pushWaiting();
    long[] about = new long[2];
    for (byte[] data; (data = Native.drain(task, about)) != null;) {
      if (about[0] == REJECTED) {
        logRejections(data);
      } else {
        output.collect(
            new StreamRecord<>(new Chunk(about[0] == PARCEL ? keysOfReceivers[(int) about[1]] : 0, data)));
      }
    }
    for (Count count : Count.values()) {
      long now = Native.counter(task, count.code);
      long before = counts.getAndSet(count.ordinal(), now);
      if (!count.isGauge()) counters[count.ordinal()].inc(now - before);
    }
  }

  private void logRejections(byte[] lines) {
    if (REJECTIONS.isDebugEnabled()) {
      Native.text(lines).lines().forEach(REJECTIONS::debug);
    } else if (loggedRejections < MOST_LOGGED_REJECTIONS) {
      for (String line :
          Native.text(lines).lines().limit(MOST_LOGGED_REJECTIONS - loggedRejections).toList()) {
        REJECTIONS.warn(line);
        loggedRejections++;
      }
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpoint) throws IOException, InterruptedException {
    drain();
  }

  @Override
  public void finish() throws IOException, InterruptedException {
    drain();
    for (Count count : Count.values()) {
      String name = count.accumulatorOf(setting.sink());
      getRuntimeContext().getLongCounter(name).add(counts.get(count.ordinal()));
    }
  }

  @Override
  public void close() throws Exception {
    if (task != 0) Native.closeTask(task);
    task = 0;
    super.close();
  }
}
