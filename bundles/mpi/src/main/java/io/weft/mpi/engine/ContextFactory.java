package io.weft.mpi.engine;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.p2p.PeerGroup;
import io.weft.mpi.p2p.RankPeer;
import io.weft.mpi.progress.ProgressTask;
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
public final class ContextFactory {
  /** The colour of a process that takes no part in a split. So is any other negative number. */
  public static final int NO_COLOR = -1;

  /** What each process tells the others. */
  private record Member(RankPeer peer, int color, int key, int mailbox) {
    static final int BYTES = 3 * Integer.BYTES;
  }

  private ContextFactory() {}

  /** Returns a context with the same groups. */
  public static Context dup(Context parent) {
    return requireNonNull(split(parent, 0, 0));
  }

  /** Returns a task that makes a duplicate and gives it to {@code consumer}. */
  public static ProgressTask dupLater(Context parent, Consumer<Context> consumer) {
    int mailbox = open(parent.engine());
    Exchange exchange =
        allGather(parent, 0, 0, mailbox)
            .then(
                entries -> {
                  consumer.accept(requireNonNull(splitResult(parent, entries, 0, mailbox)));
                  return Exchange.of(entries);
                });
    return parent.heldBy(exchange.asTask());
  }

  /**
   * Returns the context of the processes with this colour, in the order of their keys; or null if
   * that would leave a group empty.
   */
  public static @Nullable Context split(Context parent, int color, int key) {
    int mailbox = open(parent.engine());
    byte[] entries = run(parent, allGather(parent, color, key, mailbox));
    return parent.progress().getLocked(() -> splitResult(parent, entries, color, mailbox));
  }

  private static @Nullable Context splitResult(
      Context parent, byte[] bytes, int color, int mailbox) {
    ByteBuffer entries = ByteBuffer.wrap(bytes);
    List<Member> local = withColor(read(entries, parent.local()), color);
    List<Member> remote =
        parent.isInter() ? withColor(read(entries, parent.remote()), color) : null;
    if (color < 0 || (remote != null && remote.isEmpty())) {
      parent.engine().mailboxes.close(mailbox);
      return null;
    }
    return build(parent, local, remote);
  }

  private static List<Member> withColor(List<Member> entries, int color) {
    return entries.stream()
        .filter(entry -> entry.color == color)
        .sorted(Comparator.comparingInt(Member::key))
        .toList();
  }

  /** Returns the context of these members of the local group. They alone call it. */
  public static Context among(Context parent, List<RankPeer> members, int tag) {
    int[] ranks = members.stream().mapToInt(parent.local()::indexOf).toArray();
    ExchangeTree tree =
        new ExchangeTree(
            parent.localService,
            tag,
            ranks.length,
            members.indexOf(me(parent)),
            member -> ranks[member]);
    byte[] entries =
        run(parent, tree.gather(encode(0, 0, open(parent.engine()))).then(tree::broadcast));
    return build(parent, read(ByteBuffer.wrap(entries), members), null);
  }

  /** Returns one group of both of a context's groups, with the one that says {@code high} last. */
  public static Context merge(Context parent, boolean high) {
    ByteBuffer entries =
        ByteBuffer.wrap(run(parent, allGather(parent, 0, high ? 1 : 0, open(parent.engine()))));
    Comparator<List<Member>> order =
        Comparator.<List<Member>>comparingInt(group -> group.getFirst().key)
            .thenComparing(group -> group.getFirst().peer.location().node());
    List<Member> all =
        Stream.of(read(entries, parent.local()), read(entries, parent.remote()))
            .sorted(order)
            .flatMap(List::stream)
            .toList();
    return build(parent, all, null);
  }

  /** Joins two groups whose leaders share the context {@code via}, which only they need. */
  public static Context bridge(
      Context local, int leader, Supplier<Context> via, int remoteLeader, int tag) {
    return bridge(
        local,
        leader,
        mine -> run(local, Exchange.swap(via.get().service, remoteLeader, tag, mine)));
  }

  /**
   * Joins a group to another, which may be of another job.
   *
   * @param swap gives the other leader these bytes and returns its own. It runs on the leader
   *     alone, without the engine's lock. A {@link Fault} from it is thrown in the whole group.
   */
  public static Context bridge(Context local, int leader, UnaryOperator<byte[]> swap) {
    MpiEngine engine = local.engine();
    ExchangeTree tree = ExchangeTree.of(local, leader);
    int mailbox = open(engine);
    byte[] gathered =
        run(local, tree.gather(ByteBuffer.allocate(Integer.BYTES).putInt(mailbox).array()));
    byte[] encoded = new byte[0];
    if (local.rank() == leader) {
      IntBuffer ids = ByteBuffer.wrap(gathered).asIntBuffer();
      int size = local.local().size();
      int[] mailboxes =
          IntStream.range(0, size)
              .map(rank -> ids.get(Math.floorMod(rank - leader, size)))
              .toArray();
      encoded = GroupCodec.exchange(new PeerGroup(local.local(), mailboxes), swap);
    }
    byte[] both = run(local, tree.broadcast(encoded));
    // Finds the end of any earlier process of the same name.
    engine.progress.test(() -> false);
    return engine.progress.getLocked(() -> bridgeResult(local, both, mailbox));
  }

  private static Context bridgeResult(Context local, byte[] encoded, int mailbox) {
    try {
      List<PeerGroup> groups = GroupCodec.read(local.engine(), encoded);
      if (!Collections.disjoint(new HashSet<>(local.local()), groups.getLast().peers())) {
        throw new Fault(ErrorClass.ARG, "the two groups of an intercommunicator must not overlap");
      }
      PeerGroup ours = new PeerGroup(local.local(), groups.getFirst().mailboxes());
      return new Context(local.engine(), local.rank(), ours, groups.getLast());
    } catch (Fault fault) {
      local.engine().mailboxes.close(mailbox);
      throw fault;
    }
  }

  /** Waits until every process of both groups has called it. */
  public static void barrier(Context context) {
    run(context, allGather(context, 0, 0, 0));
  }

  /** The result is the entries of the local group, and then those of any other. */
  private static Exchange allGather(Context parent, int color, int key, int mailbox) {
    ExchangeTree tree = ExchangeTree.of(parent, 0);
    return tree.gather(encode(color, key, mailbox))
        .then(
            ours ->
                parent.isInter() && parent.rank() == 0
                    ? Exchange.swap(parent.service, 0, tree.tag(), ours).after(ours)
                    : Exchange.of(ours))
        .then(tree::broadcast);
  }

  private static byte[] encode(int color, int key, int mailbox) {
    return ByteBuffer.allocate(Member.BYTES).putInt(color).putInt(key).putInt(mailbox).array();
  }

  private static List<Member> read(ByteBuffer entries, List<RankPeer> peers) {
    if (entries.remaining() < peers.size() * Member.BYTES) {
      throw new Fault(ErrorClass.NOT_SAME, "the ranks are not all making the same communicator");
    }
    List<Member> list = new ArrayList<>();
    for (RankPeer peer : peers) {
      list.add(new Member(peer, entries.getInt(), entries.getInt(), entries.getInt()));
    }
    return list;
  }

  private static Context build(Context parent, List<Member> local, @Nullable List<Member> remote) {
    PeerGroup ours = group(local);
    PeerGroup theirs = remote == null ? null : group(remote);
    int rank = ours.peers().indexOf(me(parent));
    return parent.progress().getLocked(() -> new Context(parent.engine(), rank, ours, theirs));
  }

  private static PeerGroup group(List<Member> entries) {
    return new PeerGroup(
        entries.stream().map(Member::peer).toList(),
        entries.stream().mapToInt(Member::mailbox).toArray());
  }

  private static RankPeer me(Context context) {
    return context.local().get(context.rank());
  }

  private static int open(MpiEngine engine) {
    return engine.progress.getLocked(engine.mailboxes::open);
  }

  private static byte[] run(Context context, Exchange exchange) {
    context.progress().await(exchange.asTask());
    return requireNonNull(exchange.poll());
  }
}
