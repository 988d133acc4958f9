package io.weft.mpi.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.ProtocolException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class JobMessageTest {
  private static final List<JobMessage> WORDS =
      List.of(
          new JobMessage.Hello(new RankRange("cg", 6, 4, 2), 2, true),
          new JobMessage.Hello(new RankRange("cg", 6, 4, 1), 0, false),
          new JobMessage.Finished(),
          new JobMessage.AllFinished(),
          new JobMessage.Initialized(3, new RankLocation("cg-3.lyon", "n\u00e9", "")),
          new JobMessage.Finalized(0),
          new JobMessage.TimedOut(Duration.ofSeconds(3), true),
          new JobMessage.TimedOut(Duration.ofSeconds(3), false),
          new JobMessage.AllFinalized(),
          new JobMessage.Failed(new JobFailure(7, "rank 1 aborted")),
          new JobMessage.Lost(2, "reset"));

  @Test
  void everyWordComesBack() throws Exception {
    for (JobMessage word : WORDS) {
      assertEquals(word, JobMessage.decode(JobMessage.encode(word)));
    }
  }

  @Test
  void aDamagedWordIsAWordOrAProtocolError() {
    Random random = new Random(1);
    int refused = 0;
    for (int trial = 0; trial < 5000; trial++) {
      byte[] bytes = JobMessage.encode(WORDS.get(trial % WORDS.size()));
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      try {
        JobMessage word =
            JobMessage.decode(Arrays.copyOf(bytes, Math.max(0, bytes.length - random.nextInt(2))));
        assertEquals(word.getClass(), JobMessage.decode(JobMessage.encode(word)).getClass());
      } catch (ProtocolException expected) {
        refused++;
      }
    }
    assertTrue(refused > 1000, refused + " were refused");
  }
}
