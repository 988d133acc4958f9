package io.weft.lab;

import java.io.IOException;

/** Runs shell scripts on one host of the lab, and returns their output. */
interface Shell {
  String run(String script, String... args) throws IOException;
}
