package io.weft.mpi.coll;

import static io.weft.mpi.spi.Collective.*;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.mpi.spi.Algorithm;
import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Offer;
import io.weft.mpi.spi.Placement;
import io.weft.mpi.spi.Schedule;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectionTest {
  private static final Algorithm EXAMPLE = new Fake("example", 1, 1, 99);

  private record Fake(String name, int version, int spiVersion, int score) implements Algorithm {
    @Override
    public List<Offer> offers() {
      return List.of(Offer.of(BCAST, score).bytes(0, 1000).ranks(2, 8));
    }

    @Override
    public void plan(Call call, Schedule schedule) {
      throw new IllegalStateException("out of order");
    }
  }

  private static AlgorithmRegistry process(String tune, Algorithm... plugins)
      throws ConfigException {
    return new AlgorithmRegistry(List.of(plugins), TuningRule.parseAll("WEFT_COLL_TUNE", tune));
  }

  private static String winner(
      AlgorithmSelector selector, Collective collective, long bytes, int ranks) {
    return selector
        .choose(
            new SelectionCriteria(collective, bytes, ranks, SelectionCriteria.facts(1, 1, true)))
        .name();
  }

  private static void assertMentions(String words, @Nullable String text) {
    assertTrue(text != null && text.contains(words), text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "''                                     | ALLREDUCE | 8       | 4 | recursive-doubling",
        "''                                     | ALLREDUCE | 1048576 | 4 | ring",
        "''                                     | BCAST     | 1000    | 8 | example",
        "''                                     | BCAST     | 1001    | 8 | tree",
        "''                                     | BCAST     | 1000    | 9 | tree",
        "allreduce:0-4k:@ring#bcast:inf:@example | ALLREDUCE | 4096   | 4 | ring",
        "allreduce:0-4k:@ring#bcast:inf:@example | ALLREDUCE | 4097   | 4 | recursive-doubling",
        "bcast:inf:@example                     | BCAST     | 1001    | 4 | tree",
        "bcast:0:@example                       | BCAST     | 8       | 4 | tree",
        "bcast:98:@ring                         | BCAST     | 8       | 4 | example",
        "bcast:100:@ring                        | BCAST     | 8       | 4 | ring",
        "@ring#@direct                          | BCAST     | 8       | 4 | direct",
        "@direct#@ring                          | BCAST     | 8       | 4 | ring",
        "@ring#bcast:5:@ring                    | BCAST     | 8       | 4 | example",
        "@Tree : [2,4-6] : Barrier,AllReduce    | ALLREDUCE | 8       | 5 | tree",
        "@tree:[2,4-6]:barrier,allreduce        | ALLREDUCE | 8       | 3 | recursive-doubling",
        "0-1,1m-inf:@tree                       | ALLREDUCE | 9999999 | 3 | tree"
      })
  void theHighestScoreWins(
      String tune, Collective collective, long bytes, int ranks, String expected) throws Exception {
    assertEquals(
        expected, winner(process(tune, EXAMPLE).localSelector(), collective, bytes, ranks));
  }

  @Test
  void tuningNeverGivesAnOrderedReductionToAnAlgorithmThatReorders() throws Exception {
    SelectionCriteria ordered =
        new SelectionCriteria(ALLREDUCE, 1 << 20, 4, SelectionCriteria.facts(1, 1, false));
    List<AlgorithmSelector.Candidate> standings = process("@ring").localSelector().rank(ordered);

    assertEquals("recursive-doubling", standings.getFirst().algorithm().name());
    assertMentions("offered only for commutative operations", standings.getLast().why());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "alreduce:@ring      | (did you mean \"allreduce\"?); valid values: barrier, bcast,",
        "allreduce:@rign     | (did you mean \"ring\"?); valid values: bruck, direct, hierarchical,",
        "gatherv:@ring       | gatherv has no algorithm \"ring\"; valid values: direct",
        "allreduce:ring      | gives the collectives twice",
        "allreduce:0-4k      | names no algorithm",
        "0-4q:@ring          | bad size \"4q\"",
        "4k-1k:@ring         | ends before it starts",
        "[2-x]:@ring         | bad size \"x\"",
        "99999999999:@ring   | bad score",
        "bcast::@ring        | bad field"
      })
  void aTypoIsAnErrorThatSaysWhatIsValid(String tune, String advice) {
    String message =
        assertThrows(ConfigException.class, () -> process(tune).localSelector()).getMessage();
    assertMentions("WEFT_COLL_TUNE: in \"" + tune + "\"", message);
    assertMentions(advice, message);
  }

  @Test
  void anyTextIsRefusedCleanlyOrReachesOtherRanksUnchanged() {
    List<String> parts =
        List.of(
            "bcast", "@ring", "@", ":", ":", ":", "#", ",", "-", "[", "]", "[2]", "0-4k", "7",
            "inf", "\t", "\n", "é");
    Random random = new Random(6);
    int accepted = 0;
    for (int round = 0; round < 5000; round++) {
      String text =
          String.join(
              "",
              random.ints(1 + random.nextInt(5), 0, parts.size()).mapToObj(parts::get).toList());
      try {
        AlgorithmRegistry process = process(text);
        AlgorithmSelector here = process.localSelector();
        assertEquals(
            winner(here, BCAST, 8, 2),
            winner(process.among(List.of(process.profile())), BCAST, 8, 2));
        accepted++;
      } catch (ConfigException e) {
        assertMentions("WEFT_COLL_TUNE", e.getMessage());
      }
    }
    assertTrue(accepted > 100, "only " + accepted + " were valid");
  }

  @Test
  void aPlugInServesOnlyWhereEveryRankHasTheSameOne() throws Exception {
    AlgorithmRegistry has = process("bcast:@example", EXAMPLE);
    for (AlgorithmRegistry other :
        List.of(
            process("bcast:@example"),
            process("", new Fake("example", 2, 1, 99)),
            process("", new Fake("example", 1, 1, 98)))) {
      List<String> job = List.of(has.profile(), has.profile(), other.profile());

      assertEquals("tree", winner(has.among(job), BCAST, 8, 3));
      assertEquals("tree", winner(other.among(job), BCAST, 8, 3));
      assertEquals("example", winner(has.among(job.subList(0, 2)), BCAST, 8, 2));
      assertMentions("rank 2 has not", other.check(job).getFirst());
    }
  }

  @Test
  void everyRanksTuningCountsAndTheLowestRankWinsADispute() throws Exception {
    List<AlgorithmRegistry> ranks =
        List.of(process(""), process("bcast:@ring"), process("bcast:@direct#allreduce:@tree"));
    List<String> job = ranks.stream().map(AlgorithmRegistry::profile).toList();
    for (AlgorithmRegistry rank : ranks) {
      assertEquals("ring", winner(rank.among(job), BCAST, 8, 3));
      assertEquals("tree", winner(rank.among(job), ALLREDUCE, 8, 3));
    }
  }

  @Test
  void oneRanksTypoIsReportedByAll() throws Exception {
    AlgorithmRegistry innocent = process("");
    List<String> job = List.of(innocent.profile(), process("@rign").profile());

    assertMentions(
        "WEFT_COLL_TUNE at rank 1",
        assertThrows(ConfigException.class, () -> innocent.check(job)).getMessage());
  }

  @Test
  void ranksWhoseBuiltInAlgorithmsDifferAreRefused() throws Exception {
    AlgorithmRegistry process = process("");
    List<String> job = List.of(process.profile(), "99\nnovelty\tx");

    assertMentions(
        "revisions 1 and 99",
        assertThrows(IllegalArgumentException.class, () -> process.among(job)).getMessage());
  }

  @Test
  void aBadPlugInIsLeftOutWithItsReason() throws Exception {
    AlgorithmRegistry process =
        process(
            "bcast:@future",
            new Fake("future", 1, 2, 99),
            new Fake("ring", 1, 1, 99),
            new Fake("A b", 1, 1, 99),
            new Fake("zero", 1, 1, 0));

    String message = assertThrows(ConfigException.class, process::localSelector).getMessage();
    for (String reason :
        List.of(
            "unknown algorithm \"future\"",
            "needs version 2 of the SPI",
            "already called ring",
            "bad name",
            "the score 0")) {
      assertMentions(reason, message);
    }
  }

  @Test
  void aPlugInThatThrowsIsNamed() {
    Call call =
        new CollectiveCase(BCAST, new Placement(List.of(0), List.of(0)), 0, 1, true, false).call(0);

    assertMentions(
        "example failed to plan a bcast: out of order",
        assertThrows(
                IllegalArgumentException.class,
                () -> PluginAlgorithm.of(EXAMPLE).plan(call, new Planner(1, call)))
            .getMessage());
  }

  @Test
  void turningEveryAlgorithmOffIsAnError() throws Exception {
    AlgorithmSelector selector = process("gatherv:0:@direct").localSelector();

    assertMentions(
        "gatherv:0:@direct",
        assertThrows(IllegalArgumentException.class, () -> winner(selector, GATHERV, 0, 2))
            .getMessage());
  }

  @Test
  void theTableHasARowWhereverAStandingChanges() throws Exception {
    List<AlgorithmSelector.Row> rows =
        process("allreduce:0-4k:[3-inf]:@ring")
            .localSelector()
            .table(
                ALLREDUCE, new SizeRange(1, Long.MAX_VALUE), SelectionCriteria.facts(1, 1, true));

    assertEquals(
        List.of(
            "1-2 0-131071 recursive-doubling",
            "1-2 128k-inf ring",
            "3-inf 0-4k ring",
            "3-inf 4097-131071 recursive-doubling",
            "3-inf 128k-inf ring"),
        rows.stream()
            .map(
                row ->
                    row.ranks()
                        + " "
                        + row.bytes()
                        + " "
                        + row.candidates().getFirst().algorithm().name())
            .toList());
  }
}
