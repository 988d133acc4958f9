package io.weft.mpi.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * A binomial tree over some ranks of a channel, with member 0 for its root.
 *
 * @param me this process's number among the members
 * @param rankOf each member's rank in the channel
 */
record Tree(Channel channel, int tag, int size, int me, IntUnaryOperator rankOf) {
  /** Returns the tree over a context's local group, in which {@code root} comes first. */
  static Tree of(Context context, int root) {
    int size = context.local().size();
    return new Tree(
        context.localService,
        context.nextTag(),
        size,
        Math.floorMod(context.rank() - root, size),
        member -> (member + root) % size);
  }

  /** Gives the root the bytes of all members, in their order. */
  Talk gather(byte[] mine) {
    Talk talk = Talk.of(mine);
    for (int child : children()) {
      talk = talk.then(have -> Talk.receive(channel, child, tag).after(have));
    }
    return me == 0 ? talk : talk.then(have -> Talk.send(channel, parent(), tag, have));
  }

  /** Gives every member the root's bytes. */
  Talk spread(byte[] ofRoot) {
    Talk talk = me == 0 ? Talk.of(ofRoot) : Talk.receive(channel, parent(), tag);
    for (int child : children().reversed()) {
      talk = talk.then(bytes -> Talk.send(channel, child, tag, bytes));
    }
    return talk;
  }

  private int parent() {
    return rankOf.applyAsInt(me & (me - 1));
  }

  private List<Integer> children() {
    List<Integer> children = new ArrayList<>();
    for (int step = 1; (me & step) == 0 && me + step < size; step *= 2) {
      children.add(rankOf.applyAsInt(me + step));
    }
    return children;
  }
}
