package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.cli.transfer.Message.Entry;
import io.weft.support.Text;
import io.weft.support.wire.FieldWriter;
import java.net.ProtocolException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class FileNamesTest {
  private static final Path FOLDER = Path.of("/in/box");

  @Provide
  Arbitrary<String> tricky() {
    return Arbitraries.of(".", "..", "/", "\\", "\0", "\n", "\033", "a", "é", "%2f", "C:", "😀")
        .list()
        .ofMaxSize(5)
        .map(parts -> String.join("", parts));
  }

  @Provide
  Arbitrary<String> ordinary() {
    return Arbitraries.of("a", " ", "-", ".x", "%41", "+", "?", "#", "é", "語", "😀", "\ufffd")
        .list()
        .ofMinSize(1)
        .ofMaxSize(60)
        .map(parts -> String.join("", parts));
  }

  @Property(seed = "1", tries = 3000)
  void aNameIsRefusedOrLiesDirectlyInTheFolder(@ForAll("tricky") String name) {
    try {
      assertEquals(FOLDER, FileNames.resolve(FOLDER, name).normalize().getParent());
    } catch (ProtocolException refused) {
      assertEquals(Text.printable(refused.getMessage()), refused.getMessage());
    }
  }

  @Property(seed = "1", tries = 500)
  void anOrdinaryNameSurvivesTheWireAndTheDisk(@ForAll("ordinary") String name)
      throws ProtocolException {
    Entry entry = new Entry(1, name, false, 2, 0644, -3);
    assertEquals(entry, Message.decode(entry.encode()));
    assertEquals(Optional.of(name), FileNames.of(FileNames.resolve(FOLDER, name)));
  }

  @Property(seed = "1", tries = 1000)
  void anyBytesAreRefusedOrKeptExactly(@ForAll @Size(max = 4) byte[] name) {
    try {
      assertTrue(Arrays.equals(name, FileNames.decode(name).getBytes(UTF_8)));
    } catch (ProtocolException refused) {
      assertTrue(refused.getMessage().contains("not a UTF-8 name"));
    }
  }

  @Test
  void theLimitCountsBytes() throws ProtocolException {
    FileNames.resolve(FOLDER, "a".repeat(255));
    assertThrows(ProtocolException.class, () -> FileNames.resolve(FOLDER, "é".repeat(128)));
  }

  @Test
  void aFieldOfALaterVersionIsSkipped() throws ProtocolException {
    byte[] offer = new FieldWriter(1).flag(99, true).number(1, 1).toBytes();
    assertEquals(new Message.Offer(1, false, false), Message.decode(offer));
  }
}
