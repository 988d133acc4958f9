package io.weft.trust;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.internal.files.SecretFiles;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.regex.Matcher;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TicketTextTest {
  private static final byte[] CONTENT = content();
  private static final String LINE = TicketText.wrap(CONTENT);

  private static byte[] content() {
    byte[] content = new byte[900];
    new Random(1).nextBytes(content);
    return content;
  }

  @Property(seed = "1", tries = 100)
  void quotesAndLineWrapsAreIgnored(@ForAll @IntRange(min = 1, max = 200) int width)
      throws ConfigException {
    String wrapped = LINE.replaceAll("(.{" + width + "})", "$1\r\n> ");
    assertArrayEquals(CONTENT, TicketText.load("\ufeff \u201c'" + wrapped + "'\"\u00a0\n"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aFileMayHaveAByteOrderMark(String charset, @TempDir Path folder) throws IOException {
    Path file = folder.resolve("my ticket");
    SecretFiles.restrict(
        Files.writeString(file, "\ufeff" + LINE + "\r\n", Charset.forName(charset)));
    assertArrayEquals(CONTENT, TicketText.load(file.toString()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16LE", "UTF-16BE", "windows-1252"})
  void aFileNeedsNoMarkAndMayHaveAnOlderEncoding(String charset, @TempDir Path folder)
      throws IOException {
    Path file = folder.resolve("mon été");
    String saved = charset.startsWith("UTF") ? LINE : "\u201c" + LINE + "\u201d\u00a0\u001a";
    SecretFiles.restrict(Files.writeString(file, saved + "\r\n", Charset.forName(charset)));
    assertArrayEquals(CONTENT, TicketText.load(file.toString()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"=\r\n", " \\\n  "})
  void aContinuedLineAndACapitalAtItsStartAreForgiven(String wrap) throws ConfigException {
    String pasted =
        ("W" + LINE.substring(1)).replaceAll(".{75}", "$0" + Matcher.quoteReplacement(wrap));
    assertArrayEquals(CONTENT, TicketText.load("\u201e" + pasted + "\u201c"));
  }

  @Test
  void aSecondTicketOrTheRestOfAMailIsNamed() {
    assertRefused(LINE + "\n" + LINE, "holds more than one ticket");
    assertRefused("Here it is:\n" + LINE, "has other text before the ticket");
  }

  @Property(seed = "1", tries = 300)
  void aTicketThatLostItsEndIsNamedAsCut(@ForAll @IntRange(min = 22, max = 1200) int length) {
    assertRefused(LINE.substring(0, length), "cut short or mistyped");
  }

  @Property(seed = "1", tries = 100)
  void aTicketThatLostItsStartIsNotShownAsAPath(@ForAll @IntRange(min = 1, max = 1100) int lost) {
    assertRefused(LINE.substring(lost), "does not start with");
  }

  @Property(seed = "1", tries = 300)
  void aMistypedTicketIsNamedAsSuch(@ForAll @IntRange(min = 6, max = 1200) int at) {
    char[] line = LINE.toCharArray();
    line[at] = line[at] == 'A' ? 'B' : 'A';
    assertRefused(new String(line), "cut short or mistyped");
  }

  @Test
  void aLaterFormatAsksForAnUpgrade() {
    assertRefused(LINE.replace("weft1.", "weft2."), "upgrade Weft");
  }

  @Test
  void aMissingOrEmptyFileSaysHowToGetATicket(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("weft1.ticket");
    assertRefused(file.toString(), "no ticket file " + file + ". Whoever runs the grid");
    assertRefused(file.toString(), "weft init --ssh HOST");
    assertRefused(Files.createFile(file).toString(), "weft invite");
    assertRefused(folder.toString(), "weft invite SITE --grid " + folder);
  }

  @Test
  void oversizedInputIsRefused(@TempDir Path folder) throws IOException {
    String huge = LINE + "A".repeat(TicketText.MAX_CHARS);
    assertRefused(huge, "too long");
    assertRefused(Files.writeString(folder.resolve("ticket"), huge).toString(), "too long");
  }

  private static void assertRefused(String input, String expected) {
    Throwable failure = assertThrows(ConfigException.class, () -> TicketText.load(input));
    assertTrue(failure.getMessage().contains(expected), failure.getMessage());
    for (; failure != null; failure = failure.getCause()) {
      for (int at = 0; at + 12 < LINE.length(); at += 6) {
        assertFalse(failure.toString().contains(LINE.substring(at, at + 12)), failure.toString());
      }
    }
  }
}
