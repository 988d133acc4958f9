package io.weft.cli.agent;

import io.weft.Grid;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.internal.lifecycle.CleanupStack;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A grid in this process, and a private folder for an agent's socket. */
abstract class AgentFixture {
  static Grid grid;

  final CleanupStack owned = new CleanupStack();
  Path files;
  Path folder;

  @BeforeAll
  static void startGrid() throws IOException {
    grid = Weft.localGrid();
    grid.join("keeps-the-framework-running");
  }

  @AfterAll
  static void stopGrid() throws IOException {
    grid.close();
  }

  @BeforeEach
  void makeFolder(@TempDir Path temporary) throws IOException {
    files = temporary;
    folder = Files.createTempDirectory(temporary, "");
  }

  @AfterEach
  void closeAll() {
    owned.close();
  }

  Agent startAgent(NodeBuilder builder) throws IOException {
    NodeConfig config = builder.config();
    Agent agent = owned.own(new Agent(builder.join()));
    agent.listen(folder, config);
    return agent;
  }

  static <T> Future<T> background(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread.ofPlatform().daemon().start(task);
    return task;
  }
}
