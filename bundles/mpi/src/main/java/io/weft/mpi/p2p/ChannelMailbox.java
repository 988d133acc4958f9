package io.weft.mpi.p2p;

import io.weft.mpi.data.Fault;
import java.util.function.Predicate;

/** The matching queues of one channel. */
final class ChannelMailbox {
  final int id;
  final MatchQueue<Transfer> posted = MatchQueue.ofReceives();
  final MatchQueue<UnexpectedMessage> unexpected = MatchQueue.ofMessages();

  ChannelMailbox(int id) {
    this.id = id;
  }

  void failReceives(Predicate<Transfer> affected, Fault fault) {
    for (Transfer receive : posted.members()) {
      if (affected.test(receive)) {
        receive.posted.remove();
        receive.fail(fault);
      }
    }
  }
}
