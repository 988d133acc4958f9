package io.weft.cli.jvm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RankCacheTest {
  private static boolean suits(String... args) throws ConfigException {
    JavaArguments program = JavaArguments.parse(List.of(args), null);
    return RankCache.suits(program, RankFlags.chosen(program.options(), Map.of()));
  }

  @ParameterizedTest
  @CsvSource({
    "Main -Xshare:off --add-opens, true",
    "-ea -Xmx31g -XX:+UseG1GC -Duser-agent=x Main, true",
    "-Xmx32g Main, false",
    "-Xshare:off Main, false",
    "-XX:AOTCache=own.aot Main, false",
    "-XX:SharedArchiveFile=own.jsa Main, false",
    "-javaagent:a.jar Main, false",
    "--add-modules jdk.incubator.vector Main, false",
    "-p mods -m app/Main, false",
    "Main.java, false"
  })
  void optionsThatTheJvmCannotCombineWithTheCacheWin(String args, boolean cached) throws Exception {
    assertEquals(cached, suits(args.split(" ")));
  }

  @Test
  void aProgramKeepsTheFilesThatFelixWouldHide(@TempDir Path folder) throws Exception {
    assertTrue(suits("-cp", folder + ":" + folder + "/*", "Main"));
    try (var jar = new ZipOutputStream(Files.newOutputStream(folder.resolve("own.jar")))) {
      jar.putNextEntry(new ZipEntry("default.properties"));
    }
    assertFalse(suits("-cp", folder + "/*", "Main"));
    assertFalse(suits("-cp", "absent:" + folder + "/own.jar", "Main"));
  }

  @Test
  void otherLibrariesStayBehindTheProgram() {
    List<Path> jars =
        Stream.of("weft-mpi-1", "org.apache.felix.framework-7", "commons-io-2", "weft-sockets-1")
            .map(name -> Path.of("lib", name + ".jar"))
            .toList();
    assertEquals(jars.subList(0, 2), RankCache.classPath(jars));
  }
}
