package io.weft.cli.measure;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.fabric.FabricInventory;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The versions, adapters and limits of a process, by subject. They travel as lines of UTF-8, each
 * with a tab after its subject.
 */
public final class HostFacts {
  private static final int MAX_BYTES = 64 << 10;

  private HostFacts() {}

  /** Returns those of this process. */
  public static Map<String, String> local() {
    Map<String, String> facts = new LinkedHashMap<>();
    facts.put("weft", String.valueOf(HostFacts.class.getPackage().getImplementationVersion()));
    FabricInventory.describe().forEach((subject, text) -> facts.put(subject, Text.printable(text)));
    return facts;
  }

  static void write(OutputStream out) throws IOException {
    StringBuilder lines = new StringBuilder();
    local().forEach((subject, text) -> lines.append(subject + "\t" + text + "\n"));
    out.write(lines.toString().getBytes(UTF_8));
  }

  static Map<String, String> read(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(MAX_BYTES + 1);
    if (bytes.length > MAX_BYTES) {
      throw new ProtocolException("the peer's description has over " + MAX_BYTES + " bytes");
    }
    Map<String, String> facts = new LinkedHashMap<>();
    for (String line : new String(bytes, UTF_8).lines().toList()) {
      String[] parts = line.split("\t", 2);
      if (parts.length != 2) {
        throw new ProtocolException("a line of the peer's description has no subject");
      }
      facts.put(Text.printable(parts[0]), Text.printable(parts[1]));
    }
    return facts;
  }
}
