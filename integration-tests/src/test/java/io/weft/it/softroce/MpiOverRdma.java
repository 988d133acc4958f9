package io.weft.it.softroce;

import io.weft.it.fabrics.MpiOverFabricsTest;
import io.weft.mpi.Ranks;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs in the guest of {@link RdmaGuestTest}. */
class MpiOverRdma {
  @Test
  void messagesCollectivesAndWindowsPass(@TempDir Path folder) throws Exception {
    String rules = "<site><rule channel='control' use='rdma'/><rule use='rdma'/></site>";
    Path site = Files.writeString(folder.resolve("site.xml"), rules);
    MpiOverFabricsTest.workOut(
        Ranks.Setup.of(2)
            .with("WEFT_SITE_FILE", site.toString())
            .with("WEFT_INTERFACES", "lo,dummy0"),
        "rdma",
        "rdma");
  }
}
