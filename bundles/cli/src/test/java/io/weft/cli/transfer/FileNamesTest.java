package io.weft.cli.transfer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.cli.transfer.TransferMessage.Entry;
import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import java.net.ProtocolException;
import java.nio.file.Path;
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
      assertEquals(FOLDER, FileName.of(name).in(FOLDER).normalize().getParent());
    } catch (ProtocolException refused) {
      assertEquals(Text.printable(refused.getMessage()), refused.getMessage());
    }
  }

  @Property(seed = "1", tries = 500)
  void anOrdinaryNameSurvivesTheWireAndTheDisk(@ForAll("ordinary") String name)
      throws ProtocolException {
    assertSurvives(FileName.of(name));
    assertEquals(name, FileName.of(name).text());
  }

  @Property(seed = "1", tries = 1000)
  void anyBytesAreRefusedOrKeptExactly(@ForAll @Size(max = 4) byte[] bytes)
      throws ProtocolException {
    FileName name = FileName.of(bytes);
    if (name.problem().isPresent()) {
      assertTrue(name.latin1().matches("(?s)\\.{0,2}|.*[/\\x00].*"));
    } else {
      assertSurvives(name);
    }
  }

  private static void assertSurvives(FileName name) throws ProtocolException {
    Entry entry =
        new Entry(1, name, TransferMessage.Kind.SYMLINK, 2, 1, 0644, "staff", -3, 7, 8, name);
    assertEquals(entry, TransferMessage.decode(entry.encode()));
    assertEquals(name, FileName.of(name.in(FOLDER)));
  }

  @Test
  void theLimitCountsBytes() throws ProtocolException {
    FileName.of("a".repeat(255)).in(FOLDER);
    assertThrows(ProtocolException.class, () -> FileName.of("é".repeat(128)).in(FOLDER));
  }

  @Test
  void aFieldOfALaterVersionIsSkipped() throws ProtocolException {
    byte[] offer = new FieldWriter(1).flag(99, true).number(1, 1).toBytes();
    assertEquals(new TransferMessage.Offer(1, false), TransferMessage.decode(offer));
  }
}
