import io.weft.*;

/** Shows that the one dependency of a project is enough for Weft.join(), with its own filter. */
void main(String[] child) throws Exception {
  if (child.length > 0) {
    try (Node node = Weft.join();
        Connection out = node.connect("solver", "results")) {
      out.outputStream().write("hello".getBytes());
    }
    return;
  }
  try (Grid grid = Weft.localGrid()) {
    Listener listener = grid.join("solver").listen("results");
    ProcessBuilder builder =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("java.class.path"),
                System.getProperty("jdk.launcher.sourcefile"),
                "child")
            .inheritIO();
    builder.environment().put("WEFT_TICKET", grid.ticket(Grid.SITE));
    builder.environment().put("WEFT_ASSEMBLY", "delta/zstd/tls/tcp");
    Process process = builder.start();
    try (Connection in = listener.accept(Duration.ofMinutes(2))) {
      String got = new String(in.inputStream().readAllBytes()) + " over " + in.assembly();
      IO.println(got);
      if (!got.equals("hello over delta/zstd/tls/tcp")) {
        throw new AssertionError(got);
      }
    }
    process.waitFor();
  }
}
