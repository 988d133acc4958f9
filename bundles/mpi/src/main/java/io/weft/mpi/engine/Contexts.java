package io.weft.mpi.engine;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes contexts from others. Every call is collective, and all but {@link #dupLater} wait. Each
 * process opens its mailboxes first and then tells the others, so no message can come too early.
 */
public final class Contexts {
  /** The colour of a process that takes no part in a split. So is any other negative number. */
  public static final int NO_COLOR = -1;

  /** What each process tells the others. */
  private record Vote(Peer peer, int color, int key, int mailbox) {
    static final int BYTES = 3 * Integer.BYTES;
  }

  private Contexts() {}

  /** Returns a context with the same groups. */
  public static Context dup(Context parent) {
    return requireNonNull(split(parent, 0, 0));
  }

  /** Returns a task that makes a duplicate and gives it to {@code taker}. */
  public static Task dupLater(Context parent, Consumer<Context> taker) {
    int mailbox = open(parent.engine());
    Talk talk =
        census(parent, 0, 0, mailbox)
            .then(
                votes -> {
                  taker.accept(requireNonNull(part(parent, votes, 0, mailbox)));
                  return Talk.of(votes);
                });
    return parent.heldBy(talk);
  }

  /**
   * Returns the context of the processes with this colour, in the order of their keys; or null if
   * that would leave a group empty.
   */
  public static @Nullable Context split(Context parent, int color, int key) {
    int mailbox = open(parent.engine());
    byte[] votes = run(parent, census(parent, color, key, mailbox));
    return parent.engine().getLocked(() -> part(parent, votes, color, mailbox));
  }

  private static @Nullable Context part(Context parent, byte[] bytes, int color, int mailbox) {
    ByteBuffer votes = ByteBuffer.wrap(bytes);
    List<Vote> local = chosen(read(votes, parent.local()), color);
    List<Vote> remote = parent.isInter() ? chosen(read(votes, parent.remote()), color) : null;
    if (color < 0 || (remote != null && remote.isEmpty())) {
      parent.engine().mailboxes.close(mailbox);
      return null;
    }
    return build(parent, local, remote);
  }

  private static List<Vote> chosen(List<Vote> votes, int color) {
    return votes.stream()
        .filter(vote -> vote.color == color)
        .sorted(Comparator.comparingInt(Vote::key))
        .toList();
  }

  /** Returns the context of these members of the local group. They alone call it. */
  public static Context among(Context parent, List<Peer> members, int tag) {
    int[] ranks = members.stream().mapToInt(parent.local()::indexOf).toArray();
    Tree tree =
        new Tree(
            parent.localService,
            tag,
            ranks.length,
            members.indexOf(me(parent)),
            member -> ranks[member]);
    byte[] votes = run(parent, tree.gather(vote(0, 0, open(parent.engine()))).then(tree::spread));
    return parent
        .engine()
        .getLocked(() -> build(parent, read(ByteBuffer.wrap(votes), members), null));
  }

  /** Returns one group of both of a context's groups, with the one that says {@code high} last. */
  public static Context merge(Context parent, boolean high) {
    ByteBuffer votes =
        ByteBuffer.wrap(run(parent, census(parent, 0, high ? 1 : 0, open(parent.engine()))));
    Comparator<List<Vote>> order =
        Comparator.<List<Vote>>comparingInt(group -> group.getFirst().key)
            .thenComparing(group -> group.getFirst().peer.place().node());
    List<Vote> all =
        Stream.of(read(votes, parent.local()), read(votes, parent.remote()))
            .sorted(order)
            .flatMap(List::stream)
            .toList();
    return parent.engine().getLocked(() -> build(parent, all, null));
  }

  /** Joins two groups whose leaders share the context {@code via}, which only they need. */
  public static Context bridge(
      Context local, int leader, Supplier<Context> via, int remoteLeader, int tag) {
    return bridge(
        local, leader, mine -> run(local, Talk.swap(via.get().service, remoteLeader, tag, mine)));
  }

  /**
   * Joins a group to another, which may be of another job.
   *
   * @param swap gives the other leader these bytes and returns its own. It runs on the leader
   *     alone, without the engine's lock. A {@link Fault} from it is thrown in the whole group.
   */
  public static Context bridge(Context local, int leader, UnaryOperator<byte[]> swap) {
    Engine engine = local.engine();
    Tree tree = Tree.of(local, leader);
    int mailbox = open(engine);
    byte[] gathered =
        run(local, tree.gather(ByteBuffer.allocate(Integer.BYTES).putInt(mailbox).array()));
    byte[] news = new byte[0];
    if (local.rank() == leader) {
      IntBuffer ids = ByteBuffer.wrap(gathered).asIntBuffer();
      int size = local.local().size();
      int[] mailboxes =
          IntStream.range(0, size)
              .map(rank -> ids.get(Math.floorMod(rank - leader, size)))
              .toArray();
      news = Introductions.trade(new Roster(local.local(), mailboxes), swap);
    }
    byte[] both = run(local, tree.spread(news));
    // Finds the end of any earlier process of the same name.
    engine.test(() -> false);
    return engine.getLocked(
        () -> {
          try {
            List<Roster> rosters = Introductions.read(engine, both);
            if (!Collections.disjoint(new HashSet<>(local.local()), rosters.getLast().peers())) {
              throw new Fault(
                  ErrorClass.ARG, "the two groups of an intercommunicator must not overlap");
            }
            return new Context(
                engine,
                local.rank(),
                new Roster(local.local(), rosters.getFirst().mailboxes()),
                rosters.getLast());
          } catch (Fault fault) {
            engine.mailboxes.close(mailbox);
            throw fault;
          }
        });
  }

  /** Waits until every process of both groups has called it. */
  public static void meet(Context context) {
    run(context, census(context, 0, 0, 0));
  }

  /** The result is the votes of the local group, and then those of any other. */
  private static Talk census(Context parent, int color, int key, int mailbox) {
    Tree tree = Tree.of(parent, 0);
    return tree.gather(vote(color, key, mailbox))
        .then(
            ours ->
                parent.isInter() && parent.rank() == 0
                    ? Talk.swap(parent.service, 0, tree.tag(), ours).after(ours)
                    : Talk.of(ours))
        .then(tree::spread);
  }

  private static byte[] vote(int color, int key, int mailbox) {
    return ByteBuffer.allocate(Vote.BYTES).putInt(color).putInt(key).putInt(mailbox).array();
  }

  private static List<Vote> read(ByteBuffer votes, List<Peer> voters) {
    if (votes.remaining() < voters.size() * Vote.BYTES) {
      throw new Fault(ErrorClass.NOT_SAME, "the ranks are not all making the same communicator");
    }
    List<Vote> list = new ArrayList<>();
    for (Peer voter : voters) {
      list.add(new Vote(voter, votes.getInt(), votes.getInt(), votes.getInt()));
    }
    return list;
  }

  private static Context build(Context parent, List<Vote> local, @Nullable List<Vote> remote) {
    Roster ours = roster(local);
    return new Context(
        parent.engine(),
        ours.peers().indexOf(me(parent)),
        ours,
        remote == null ? null : roster(remote));
  }

  private static Roster roster(List<Vote> votes) {
    return new Roster(
        votes.stream().map(Vote::peer).toList(), votes.stream().mapToInt(Vote::mailbox).toArray());
  }

  private static Peer me(Context context) {
    return context.local().get(context.rank());
  }

  private static int open(Engine engine) {
    return engine.getLocked(engine.mailboxes::open);
  }

  private static byte[] run(Context context, Talk talk) {
    context.engine().await(talk);
    return talk.result;
  }
}
