package io.weft.it.channels;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a grid of its own. */
abstract class OnOpenGrid {
  @TempDir Path folder;
  OpenGrid grid;

  @BeforeEach
  void startGrid() throws IOException {
    grid = new OpenGrid(folder);
  }

  @AfterEach
  void stopGrid() {
    grid.close();
  }
}
