package io.weft.cli.jvm;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The JVM options of a rank. By default a JVM sizes its threads and its first heap for the whole
 * machine, which dozens of ranks cannot all have. The user's own options come later, and win.
 */
final class RankFlags {
  private static final Pattern COLLECTOR = Pattern.compile("-XX:\\+Use\\w+GC\\b");
  private static final Pattern HEAP = Pattern.compile("-Xm[sxn]|HeapSize=|RAM(Percentage)?=");

  /** Only C2 uses the processor's AES instructions, and left to itself it gets to these late. */
  private static final List<String> CIPHER_METHODS =
      List.of(
          "GaloisCounterMode::implGCMCrypt",
          "GHASH::update",
          "CounterMode::crypt",
          "AESCrypt::encryptBlock");

  private RankFlags() {}

  static List<String> defaults(List<String> javaArgs, Map<String, String> variables) {
    StringBuilder chosen = new StringBuilder(String.join(" ", javaArgs));
    for (String name : List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")) {
      chosen.append(' ').append(variables.getOrDefault(name, ""));
    }
    List<String> flags = new ArrayList<>();
    // The JVM refuses a second collector, and a heap that starts above its limit.
    if (!COLLECTOR.matcher(chosen).find()) {
      flags.add("-XX:+UseSerialGC");
    }
    flags.add(HEAP.matcher(chosen).find() ? "-XX:InitialRAMPercentage=0" : "-Xms64m");
    flags.addAll(List.of("-XX:CICompilerCount=2", "-XX:-UsePerfData", "-XX:CompileCommand=quiet"));
    flags.add(CarrierThreads.option());
    for (String method : CIPHER_METHODS) {
      flags.add(
          "-XX:CompileCommand=CompileThresholdScaling,com.sun.crypto.provider."
              + method
              + ",0.005");
    }
    return flags;
  }
}
