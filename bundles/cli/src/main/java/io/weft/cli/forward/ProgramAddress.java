package io.weft.cli.forward;

import java.io.IOException;

/** The private address at which a program that {@code expose} has started is to listen. */
interface ProgramAddress extends Backend {
  /** Returns what replaces the placeholder in the program's arguments. */
  String argument();

  /** Returns whether one of the program's processes listens. Call it before {@link #dial}. */
  boolean isListening(ProgramProcesses program) throws IOException;
}
