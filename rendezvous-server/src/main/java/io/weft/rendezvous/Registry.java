package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.internal.text.Glob;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** The names of the grid as a session uses them, whichever server holds each. */
final class Registry {
  private final Quota quota;
  private final Directory directory;
  private final Residents residents;
  private final Rivals rivals;
  private final Post post;
  private final Inquiries inquiries;

  Registry(
      Limits limits,
      Directory directory,
      Residents residents,
      Rivals rivals,
      Post post,
      Inquiries inquiries) {
    this.quota = new Quota("nodes", limits, Limit.NODES, Limit.NODES_PER_TICKET);
    this.directory = directory;
    this.residents = residents;
    this.rivals = rivals;
    this.post = post;
    this.inquiries = inquiries;
  }

  /** Finds room for a node, which it must have while it claims or holds its name. */
  Quota.Place admit(Client client, NodeName name) throws Refusal {
    return quota.take(client, name);
  }

  /**
   * Gives a session its name, unless another process keeps it or it is reserved. Whatever the
   * outcome, the session must then call {@link #release} once.
   */
  void claim(Session newcomer) throws IOException {
    rivals.check(newcomer.holder);
    residents.seat(newcomer);
  }

  /**
   * Frees a session's name.
   *
   * @param departed whether its own end closed the connection
   * @param mayReturn whether the node neither said goodbye nor was dismissed
   */
  void release(Session session, boolean departed, boolean mayReturn) {
    residents.unseat(session, departed, mayReturn);
  }

  void renew(Session session, Fact.Holder renewed) {
    residents.renew(session, renewed);
  }

  /** Queues a message of that issued ticket without waiting, or says why it was dropped. */
  Optional<Undeliverable> route(NodeName to, Routed message, String ticket) {
    return post.route(to, message, ticket);
  }

  void report(Session node, BootstrapMessage.Report report) {
    inquiries.answer(node, report);
  }

  List<Entry> list(Glob pattern) {
    return directory.list(pattern);
  }

  /** Returns about how many nodes a list has to look at. */
  int size() {
    return directory.size();
  }
}
