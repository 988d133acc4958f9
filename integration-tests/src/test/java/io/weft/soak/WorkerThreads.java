package io.weft.soak;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Threads that repeat a job until they are stopped. A job that throws counts as a failure. */
final class WorkerThreads implements AutoCloseable {
  interface Job {
    void run(SplittableRandom random) throws Exception;
  }

  private final List<Thread> threads = new ArrayList<>();
  private final CountDownLatch stop = new CountDownLatch(1);
  private final SplittableRandom seeds;
  private final EventCounts tally;

  WorkerThreads(long seed, EventCounts tally) {
    this.seeds = new SplittableRandom(seed);
    this.tally = tally;
  }

  /** Starts threads that together do the job once in each period, as far as they can keep up. */
  void start(int count, Duration period, Job job) {
    AtomicLong due = new AtomicLong(System.nanoTime());
    for (int i = 0; i < count; i++) {
      SplittableRandom random = seeds.split();
      threads.add(Thread.ofPlatform().daemon().start(() -> repeat(job, random, due, period)));
    }
  }

  private void repeat(Job job, SplittableRandom random, AtomicLong due, Duration period) {
    while (true) {
      try {
        long wait = due.getAndAdd(period.toNanos()) - System.nanoTime();
        if (stop.await(wait, TimeUnit.NANOSECONDS)) {
          return;
        }
        job.run(random);
      } catch (Exception | Error e) {
        tally.add(EventCounts.FAILED, 1);
        System.err.println("FAILED: " + e);
      }
    }
  }

  /** Waits for the jobs that are under way. */
  @Override
  public void close() throws InterruptedException {
    stop.countDown();
    for (Thread thread : threads) {
      thread.join();
    }
  }
}
