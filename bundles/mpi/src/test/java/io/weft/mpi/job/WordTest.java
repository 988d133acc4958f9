package io.weft.mpi.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.ProtocolException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class WordTest {
  private static final List<Word> WORDS =
      List.of(
          new Word.Hello(new Share("cg", 6, 4, 2), 2, true),
          new Word.Hello(new Share("cg", 6, 4, 1), 0, false),
          new Word.Finished(),
          new Word.Done(),
          new Word.Arrived(3, new Place("cg-3.lyon", "n\u00e9", "")),
          new Word.Left(0),
          new Word.Impatient(Duration.ofSeconds(3), true),
          new Word.Impatient(Duration.ofSeconds(3), false),
          new Word.Over(),
          new Word.Failed(new Failure(7, "rank 1 aborted")),
          new Word.Lost(2, "reset"));

  @Test
  void everyWordComesBack() throws Exception {
    for (Word word : WORDS) {
      assertEquals(word, Word.decode(Word.encode(word)));
    }
  }

  @Test
  void aDamagedWordIsAWordOrAProtocolError() {
    Random random = new Random(1);
    int refused = 0;
    for (int trial = 0; trial < 5000; trial++) {
      byte[] bytes = Word.encode(WORDS.get(trial % WORDS.size()));
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      try {
        Word word =
            Word.decode(Arrays.copyOf(bytes, Math.max(0, bytes.length - random.nextInt(2))));
        assertEquals(word.getClass(), Word.decode(Word.encode(word)).getClass());
      } catch (ProtocolException expected) {
        refused++;
      }
    }
    assertTrue(refused > 1000, refused + " were refused");
  }
}
