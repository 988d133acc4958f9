package io.weft.site;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MistakesTest {
  private final Sites sites = new Sites();

  private List<String> mistakes(String xml) {
    return Sites.lines(assertThrows(ConfigException.class, () -> sites.read(xml)));
  }

  @ParameterizedTest
  @CsvFileSource(resources = "mistakes.txt", delimiterString = "=>", quoteCharacter = '`')
  void aMistakeGetsOneLineThatSaysHowToMendIt(String body, String message) {
    assertEquals(List.of("2: " + message), mistakes("<site>\n" + body + "\n</site>"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r\n", "\r"})
  void allMistakesAreReportedInOrderOnTheirOwnLines(String lineEnd) {
    String xml =
        """

        <?xml version="1.0"?>

        <site
            colour="red">
          <rule peer="a.b.c"
                servce="files"
                use="broken"/>
          <!-- two
               lines -->

          stray
          <assembly
              name="broken">
            <lz5/>
            <shm size="1"/>
          </assembly>
          <allow
              service="files"/>
        </site>
        """;

    assertLinesMatch(
        List.of(
            "5: unknown attribute \"colour\".*",
            "6: bad peer .*",
            "7: unknown attribute \"servce\".*",
            "12: stray text \"stray\".*",
            "15: unknown component \"lz5\".*",
            "16: bad value \"1\".*",
            "18: <allow> lacks .*"),
        mistakes(xml.replace("\n", lineEnd)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "``                | service='files' peer='a b.lyon' | 1",
        "peer='?*'         | peer='worker-*'                 | 1",
        "peer='a *.lyon'   | peer='b?.lyon a'                | 1",
        "channel='control' | channel='control' peer='*.lyon' | 1",
        "``                | channel='control'               | 0",
        "service='files'   | ``                              | 0",
        "service='f?'      | service='f*'                    | 0",
        "peer='?*'         | peer='a.lyon'                   | 0",
        "peer='*.lyon'     | peer='a'                        | 0",
        "peer='*.lyon'     | peer='a.lyon a.oslo'            | 0"
      })
  void onlyARuleThatIsWhollyHiddenGetsAWarning(String first, String second, int warnings)
      throws IOException {
    String xml = "<site><rule %s use='auto'/><rule %s use='tcp'/></site>".formatted(first, second);

    assertEquals(warnings, sites.read(xml).warnings().size());
  }

  @Test
  void aLaterVersionIsRefusedAndNothingElseIsJudged() {
    assertEquals(
        List.of(
            "1: this site file has version 2, and this Weft reads only version 1; upgrade Weft"),
        mistakes("<site version='2'><novelty/></site>"));
  }

  @Test
  void whatIsNoSiteFileIsToldSo() {
    assertLinesMatch(List.of("1: the file is empty.*"), mistakes(" \n"));
    assertLinesMatch(List.of("1: unknown element <project>.*<site>"), mistakes("<project/>"));
    assertLinesMatch(List.of("1: bad version \"one\".*"), mistakes("<site version='one'/>"));
    assertLinesMatch(List.of("4: bad XML: .*rule.*"), mistakes("\n<site>\n<rule>\n</site>"));
    assertLinesMatch(
        List.of("1: bad XML: .*curly quotes.*"), mistakes("<site version=\u201c1\u201d/>"));
    assertLinesMatch(List.of("1: bad XML: .*"), mistakes("{\"site\": {}}"));
  }

  @Test
  void aDoctypeIsRefusedBeforeAnyEntityIsRead(@TempDir Path folder) throws IOException {
    String uri = Files.writeString(folder.resolve("e"), "<rule use='tcp'/>").toUri().toString();
    List<String> refusal =
        List.of("1: a site file takes no DOCTYPE and no entities; remove the DOCTYPE");

    assertEquals(
        refusal, mistakes("<!DOCTYPE site [<!ENTITY e SYSTEM '" + uri + "'>]><site>&e;</site>"));
    assertEquals(refusal, mistakes("<!DOCTYPE site SYSTEM '" + uri + "'><site/>"));
    assertEquals(refusal, mistakes("<!DOCTYPE site [<!ENTITY e 'x'>]><site/>"));
  }

  @Test
  void sizeDepthAndTheReportAreBounded() {
    assertLinesMatch(List.of(".*limit of 1 MiB"), mistakes("<site/>" + " ".repeat(1 << 20)));
    assertLinesMatch(List.of("1: elements are nested .*"), mistakes("<site>".repeat(100_000)));

    assertLinesMatch(
        List.of("1: the file has over 4096 elements.*"),
        mistakes("<site>" + "<x/>".repeat(200_000)));

    List<String> many =
        mistakes("<site>" + "<x/>".repeat(ErrorCollector.MAX_REPORTED + 7) + "</site>");
    assertEquals(ErrorCollector.MAX_REPORTED + 1, many.size());
    assertEquals(" and 7 more mistakes", many.getLast());
  }

  @Test
  void aValueInAnUnknownEncodingIsNotGuessed() {
    byte[] xml = "<site><settings><shm dir='/café'/></settings></site>".getBytes(ISO_8859_1);

    assertEquals(
        List.of("1: the value of dir is not UTF-8; save the file as UTF-8"),
        Sites.lines(assertThrows(ConfigException.class, () -> sites.read(xml))));
  }

  @Test
  void aFileThatCannotBeReadIsNamed(@TempDir Path folder) {
    Map.of(folder, "it is a folder", folder.resolve("absent.xml"), "there is no such file")
        .forEach(
            (file, reason) ->
                assertEquals(
                    file + ": cannot read the site file: " + reason,
                    assertThrows(
                            ConfigException.class, () -> Sites.readAlone(file, sites, Map.of()))
                        .getMessage()));
  }

  @Test
  void theFilesTextCannotSteerATerminal() {
    List<String> lines = mistakes("<site><rule channel='a&#10;&#x9b;b' use='auto'/></site>");

    assertEquals(1, lines.size());
    assertTrue(lines.getFirst().contains("\"a??b\""), lines.getFirst());
  }
}
