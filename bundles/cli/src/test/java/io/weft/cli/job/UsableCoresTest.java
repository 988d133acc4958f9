package io.weft.cli.job;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UsableCoresTest {
  @Test
  void theThreadsOfACoreCountOnceAndOfflineCpusNotAtAll(@TempDir Path cpus) throws Exception {
    for (int cpu = 0; cpu < 8; cpu++) {
      Path folder = Files.createDirectories(cpus.resolve("cpu" + cpu + "/topology"));
      Files.writeString(folder.resolve("thread_siblings_list"), cpu % 4 + "," + (cpu % 4 + 4));
    }
    assertEquals(4, UsableCores.countIn("0-63", cpus));
    assertEquals(2, UsableCores.countIn("0-1,5", cpus));
  }
}
