package io.weft.cli;

/** The commands whose classes the AOT cache holds. {@link Training} provides their grid. */
final class TrainingRun {
  private TrainingRun() {}

  public static void main(String[] args) {
    // With a name of its own, this one joins.
    int status = Main.execute("ping", "target", "--name", "trainee");
    // Where the host's policy forbids it, the cache is still good for all else.
    Main.execute("exec", "target", "true");
    System.exit(status);
  }
}
