package io.weft.it.channels;

import static io.weft.it.channels.OpenGrid.ping;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import java.io.File;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@NeedsRoot
class SharedMemoryLimitsTest extends OnOpenGrid {
  /** Gives a command an empty {@code /dev/shm} of that size. */
  private static ProcessBuilder withOwnMemory(String size, ProcessBuilder command) {
    String script = "mount -t tmpfs -o size=$0 tmpfs /dev/shm && exec \"$@\"";
    command.command().addAll(0, List.of("unshare", "--mount", "sh", "-c", script, size));
    return command;
  }

  @Test
  void processesOfOneKernelThatShareNoMemoryUseAUnixSocket() throws Exception {
    ProcessBuilder node = WeftProcess.command(grid.variables("b.lyon"), "node");
    grid.own(new WeftProcess(withOwnMemory("64m", node))).awaitReady();

    Connection connection = grid.pingOver("unix", grid.join("a.lyon"), "b");

    assertEquals(
        "the two processes do not share /dev/shm", connection.losers().getFirst().reason());
  }

  @Test
  void processesThatShareMemoryButNoHostNameOrBootIdUseIt() throws Exception {
    Path bootId = Files.writeString(folder.resolve("id"), "another kernel\n");
    ProcessBuilder node = WeftProcess.command(grid.variables("b.lyon"), "node");
    String script =
        "echo other >/proc/sys/kernel/hostname && mount --bind \"$0\" /proc/sys/kernel/random/boot_id && exec \"$@\"";
    node.command()
        .addAll(0, List.of("unshare", "--mount", "--uts", "sh", "-c", script, "" + bootId));
    grid.own(new WeftProcess(node)).awaitReady();
    Node a = grid.join("a.lyon");

    assertEquals("shm", ping(a, "b").assembly());
    OpenGrid.assertFails(
        ConnectFailedException.Reason.NO_PATH, () -> ping(a, "b", "tls/tcp"), "not dialled");
  }

  @Test
  void aTinyDevShmGivesAVisibleFallBackAndIsLeftEmpty() throws Exception {
    ProcessBuilder node = WeftProcess.command(grid.variables("b.lyon"), "node");
    long pid = grid.own(new WeftProcess(withOwnMemory("20k", node))).awaitReady().process().pid();
    ProcessBuilder ping =
        WeftProcess.command(
            grid.variables("a.lyon", "<rule use='shm tls/tcp'/>"),
            "ping",
            "b",
            "--json",
            "--verbose");
    ping.command().addAll(0, List.of("nsenter", "--mount", "--target", "" + pid));

    WeftProcess result = grid.own(new WeftProcess(ping)).assertExit(0);

    assertTrue(result.out().matches("(?s).*\"assembly\": ?\"tls/tcp\".*"), result::toString);
    assertTrue(result.out().matches("(?s).*\"control\": ?\"shm\".*"), result::toString);
    assertTrue(result.err().contains("cannot allocate 8 KiB in /dev/shm"), result::toString);
    assertEquals(List.of(), List.of(new File("/proc/" + pid + "/root/dev/shm").list()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"32k", "72k"})
  void aConnectionWithRoomForFewChunksOrNoneStillCarriesEverything(String size) throws Exception {
    ProcessBuilder node = WeftProcess.command(grid.variables("b.lyon"), "node");
    long pid = grid.own(new WeftProcess(withOwnMemory(size, node))).awaitReady().process().pid();
    String text = IntStream.range(0, 100_000).mapToObj(i -> i + "\n").collect(joining());
    ProcessBuilder client =
        WeftProcess.command(
                grid.variables("a.lyon", "<rule use='shm'/>"), "connect", "b:" + Node.PING_SERVICE)
            .redirectInput(Files.writeString(folder.resolve("text"), text).toFile());
    client.command().addAll(0, List.of("nsenter", "--mount", "--target", "" + pid));

    assertEquals(text, grid.own(new WeftProcess(client)).assertExit(0).out());
  }

  @Test
  void aPathOpensWhileStalledReadersHoldAllChunks() throws Exception {
    String settings = "<settings><shm memory='64k'/></settings>";
    Node a = grid.join("a.lyon", settings);
    Listener listener = grid.join("b.lyon", settings).listen("stalled");
    Connection near = a.connect("b", "stalled");
    Connection far = listener.accept();
    assertEquals("shm", near.assembly());
    for (Connection end : List.of(near, far)) {
      ByteBuffer bytes = ByteBuffer.allocate(1 << 20);
      while (bytes.position() < 64 << 10) {
        end.tryWrite(bytes);
      }
    }

    assertEquals("resume/shm", ping(a, "b", "resume/shm").assembly());

    near.abort();
    far.abort();
  }

  @Test
  void killingBothEndsLeavesNoName() throws Exception {
    Path memory = Files.createDirectory(folder.resolve("m"));
    String settings = "<settings><shm dir='" + memory + "'/></settings>";
    WeftProcess node = grid.spawn("b.lyon", settings);
    WeftProcess client =
        grid.own(
            WeftProcess.start(
                grid.variables("a.lyon", settings), "connect", "b:" + Node.PING_SERVICE));
    client.type("hello\n").awaitOut("hello");
    assertTrue(
        Files.readString(Path.of("/proc/" + node.process().pid() + "/maps")).contains("" + memory));

    client.close();
    node.close();

    assertEquals(List.of(), List.of(memory.toFile().list()));
  }
}
