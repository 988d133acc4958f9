package io.weft.cli.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The default JVM options of an MPI rank. A JVM normally sizes its threads and its initial heap for
 * the whole machine, which dozens of ranks cannot all do. The user's options override these.
 */
public final class RankFlags {
  private static final Pattern COLLECTOR = Pattern.compile("-XX:\\+Use\\w+GC\\b");
  private static final Pattern HEAP = Pattern.compile("-Xm[sxn]|HeapSize=|RAM(Percentage)?=");

  /**
   * Ten times the JVM's thresholds. With its own, C2 spends 400 ms on code that runs only while the
   * rank joins. A loop that matters passes these within milliseconds.
   */
  private static final List<String> LATER_C2 =
      List.of(
          "-XX:Tier4InvocationThreshold=50000",
          "-XX:Tier4MinInvocationThreshold=6000",
          "-XX:Tier4CompileThreshold=150000",
          "-XX:Tier4BackEdgeThreshold=400000");

  private RankFlags() {}

  /** Returns the options that the user has chosen, on the command line and in variables. */
  static String chosen(List<String> options, Map<String, String> variables) {
    StringBuilder chosen = new StringBuilder(String.join(" ", options));
    for (String name : List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")) {
      chosen.append(' ').append(variables.getOrDefault(name, ""));
    }
    return chosen.toString();
  }

  static List<String> defaults(String chosen) {
    List<String> flags = new ArrayList<>();
    // The JVM refuses a second collector, and a heap that starts above its limit.
    if (!COLLECTOR.matcher(chosen).find()) {
      flags.add("-XX:+UseSerialGC");
    }
    flags.add(HEAP.matcher(chosen).find() ? "-XX:InitialRAMPercentage=0" : "-Xms64m");
    flags.addAll(List.of("-XX:CICompilerCount=2", "-XX:-UsePerfData"));
    // The exit would wait 300 ms for threads that are blocked in a system call, as pollers are.
    flags.add("-XX:UserThreadWaitAttemptsAtExit=0");
    flags.addAll(LATER_C2);
    // C1 would compile each small method again in every caller, while the ranks need the cores.
    flags.add("-XX:C1MaxInlineSize=8");
    flags.add(CarrierThreads.option());
    flags.addAll(forCiphers());
    return flags;
  }

  /** Returns the options in {@code scripts/lib/cipher.args}, which the build puts in the jar. */
  public static List<String> forCiphers() {
    try (InputStream in = requireNonNull(RankFlags.class.getResourceAsStream("cipher.args"))) {
      return ArgumentFile.split(new String(in.readAllBytes(), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
