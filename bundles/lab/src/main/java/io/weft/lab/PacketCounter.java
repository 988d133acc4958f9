package io.weft.lab;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;

/** Counts, and may drop, the packets that pass a host and match an nftables expression. */
public final class PacketCounter implements Closeable {
  private static final AtomicInteger TABLES = new AtomicInteger();

  private final LabProcess.Shell shell;
  private final String table = "inet counter" + TABLES.incrementAndGet();

  PacketCounter(LabProcess.Shell shell, String hook, List<String> matches, String verdict)
      throws IOException {
    this.shell = shell;
    StringBuilder rules = new StringBuilder();
    matches.forEach(match -> rules.append(match).append(" counter ").append(verdict).append("; "));
    shell.run(
        "nft \"$1\"",
        "table %s { chain counted { type filter hook %s priority 0; %s}; }"
            .formatted(table, hook, rules));
  }

  /** Removes its rules, so that it counts and drops nothing more. */
  @Override
  public void close() throws IOException {
    shell.run("nft delete table " + table);
  }

  public long packets() throws IOException {
    return sum("packets");
  }

  /** Returns their size, with their IP headers. */
  public long bytes() throws IOException {
    return sum("bytes");
  }

  private long sum(String unit) throws IOException {
    return Pattern.compile(" " + unit + " ([0-9]+)")
        .matcher(shell.run("nft list table " + table))
        .results()
        .mapToLong(result -> Long.parseLong(result.group(1)))
        .sum();
  }
}
