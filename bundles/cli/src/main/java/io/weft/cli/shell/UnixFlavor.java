package io.weft.cli.shell;

/** Chooses between the C constants of Linux and macOS. It links no native call. */
public final class UnixFlavor {
  /** Whether this is macOS. */
  public static final boolean MAC = System.getProperty("os.name", "").startsWith("Mac");

  private UnixFlavor() {}

  /** Returns the value for this system. */
  public static int constant(int linux, int mac) {
    return MAC ? mac : linux;
  }
}
