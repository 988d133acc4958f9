package io.weft.bench;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs two ranks on Debian's MPJ Express. */
final class MpjExpress {
  private static final String HOME = "/usr/share/mpj";
  private static final String LIBRARY = HOME + "/lib/mpj.jar";
  private static final int PATIENCE_MILLIS = 60_000;

  private MpjExpress() {}

  /** Its launcher starts the {@code java} on the path, and leaves out its logging library. */
  private static List<String> java(String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                "env",
                "MPJ_HOME=" + HOME,
                "PATH="
                    + Path.of(System.getProperty("java.home"), "bin")
                    + ":"
                    + System.getenv("PATH"),
                "JDK_JAVA_OPTIONS=-XX:+UseSerialGC -Xbootclasspath/a:/usr/share/java/log4j-1.2.jar",
                "java"));
    command.addAll(List.of(arguments));
    return command;
  }

  /** Returns the command of its multicore mode, in which the ranks are threads. */
  static List<String> onThreads(String classPath, Class<?> main, List<String> arguments) {
    List<String> command =
        java(
            "-cp",
            HOME + "/lib/starter.jar:" + HOME + "/lib/runtimecommon.jar",
            "runtime.starter.MPJRun",
            "-np",
            "2",
            "-cp",
            classPath + ":" + LIBRARY,
            main.getName());
    command.addAll(arguments);
    return command;
  }

  /**
   * Runs its cluster mode, and returns the output of rank 0. This process tells the ranks each
   * other's ports, so that no daemon is needed.
   */
  static String runOnSockets(
      BenchEnvironment stage, String classPath, Class<?> main, List<String> arguments)
      throws IOException, InterruptedException {
    try (ServerSocket server = new ServerSocket(0, 2, InetAddress.getLoopbackAddress())) {
      server.setSoTimeout(PATIENCE_MILLIS);
      String settings =
          "#Number of Processes;2;#Protocol Switch Limit;131072;#Server Name;127.0.0.1;#Server Port;"
              + server.getLocalPort();
      List<String> first = java("-cp", classPath + ":" + LIBRARY, main.getName());
      List<String> second = new ArrayList<>(first);
      first.addAll(List.of("0", settings, "niodev"));
      second.addAll(List.of("1", settings, "niodev"));
      first.addAll(arguments);
      second.addAll(arguments);
      try (ChildProcess rank0 = stage.start(first);
          ChildProcess rank1 = stage.start(second);
          Socket one = server.accept();
          Socket other = server.accept()) {
        String ports = ";#Peer Information" + ports(one) + ports(other);
        new DataOutputStream(one.getOutputStream()).writeUTF(ports);
        new DataOutputStream(other.getOutputStream()).writeUTF(ports);
        rank1.finish();
        return rank0.finish();
      }
    }
  }

  private static String ports(Socket rank) throws IOException {
    rank.setSoTimeout(PATIENCE_MILLIS);
    DataInputStream in = new DataInputStream(rank.getInputStream());
    in.readUTF();
    int writing = in.readInt();
    int reading = in.readInt();
    return ";127.0.0.1@" + reading + "@" + writing + "@" + in.readInt() + "@0";
  }
}
