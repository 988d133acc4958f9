package io.weft.authority;

import static io.weft.authority.Fixtures.DAY;
import static io.weft.authority.Fixtures.HERE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.trust.Keyring;
import io.weft.trust.RevocationList;
import io.weft.trust.RevocationStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RevocationStoreTest {
  @TempDir Path folder;

  private Keyring start(Authority grid) throws IOException {
    Keyring keyring = new Keyring(grid.rendezvousTicket());
    keyring.keepListsIn(new RevocationStore(folder.resolve("state"), "choose another"));
    return keyring;
  }

  @Test
  void processesThatStoreAtOnceNeverLoseTheLatestList() throws Exception {
    Authority grid = Authority.init(folder.resolve("grid"), HERE);
    List<Callable<RevocationList>> processes = new ArrayList<>();
    for (int i = 0; i < 24; i++) {
      RevocationList list = revokeOne(grid);
      processes.add(
          () -> {
            Keyring keyring = start(grid);
            keyring.learn(list);
            assertEquals(Optional.empty(), keyring.storeLists());
            RevocationList found = start(grid).revocations().lists().getFirst();
            assertTrue(found.equals(list) || found.supersedes(list), found + " replaced " + list);
            return list;
          });
    }
    try (ExecutorService threads = Executors.newFixedThreadPool(8)) {
      for (Future<RevocationList> process : threads.invokeAll(processes)) {
        process.get();
      }
    }

    Keyring last = start(grid);
    assertEquals(24, last.revocations().lists().getFirst().entries().size());
    last.learn(revokeOne(grid));
    assertEquals(Optional.empty(), last.storeNewLists());
    assertEquals(1, folder.resolve("state").toFile().list().length, "old lists are deleted");
  }

  @Test
  void aFolderThatCannotBeExaminedIsNotTakenForEmpty() throws IOException {
    Files.createSymbolicLink(folder.resolve("state"), Path.of("state"));

    String message =
        assertThrows(ConfigException.class, () -> start(Authority.create(HERE))).getMessage();
    assertTrue(message.startsWith("cannot read the revocation lists in"), message);
  }

  @Test
  void aFolderThatCanNeverHaveExistedCostsOneWarning() throws IOException {
    Path state = Files.createFile(folder.resolve("home")).resolve(".local/state");
    Keyring keyring = new Keyring(Authority.create(HERE).rendezvousTicket());
    keyring.keepListsIn(new RevocationStore(state, "choose another"));

    String warning = keyring.storeNewLists().orElseThrow();
    assertTrue(warning.contains(state + ":") && warning.endsWith("choose another"), warning);
    assertEquals(Optional.empty(), keyring.storeNewLists());
  }

  private static RevocationList revokeOne(Authority grid) throws IOException {
    return grid.revoker()
        .revoke(List.of(grid.invite("lyon", "*", DAY, List.of()).credential().id()));
  }
}
