package io.weft.it.job;

import io.weft.it.WeftProcess;
import io.weft.lab.LabUser;
import io.weft.sites.TwoSites;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/** Gives the tests of a class one lab, and ends what each of them has started. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(200)
abstract class OnTwoSites {
  TwoSites sites;

  private final List<WeftProcess> started = new ArrayList<>();

  @BeforeAll
  void openLab() throws IOException {
    sites = new TwoSites();
  }

  @AfterEach
  void endProcesses() {
    started.forEach(WeftProcess::close);
    started.clear();
  }

  @AfterAll
  void closeLab() throws IOException {
    sites.close();
  }

  LabUser alice(String host) throws IOException {
    return sites.user("alice", host);
  }

  WeftProcess start(LabUser user, String... words) throws IOException {
    WeftProcess process = new WeftProcess(WeftProcess.interruptible(sites.command(user, words)));
    started.add(process);
    return process;
  }

  /**
   * Starts {@code weft run OPTIONS}, and gives it a shell script as its program if there is one.
   */
  WeftProcess run(LabUser user, String options, String... script) throws IOException {
    List<String> words = new ArrayList<>(List.of(("weft run " + options).strip().split(" ", -1)));
    if (script.length > 0) {
      words.addAll(List.of("--", "bash", "-ec", script[0]));
    }
    return start(user, words.toArray(String[]::new));
  }

  /** Waits until a shell's condition holds for a user. */
  void await(LabUser user, String condition) throws IOException {
    sites.shell(user, "until " + condition + "; do sleep 0.05; done");
  }
}
