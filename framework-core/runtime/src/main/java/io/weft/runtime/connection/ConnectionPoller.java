package io.weft.runtime.connection;

import io.weft.Connection;
import io.weft.Poller;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.support.link.LinkPoller;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;

/** A {@link LinkPoller} that takes the application's connections. */
public final class ConnectionPoller<T> implements Poller<T> {
  private final LinkPoller<T> poller = LinkPoller.spinning();
  private final CleanupStack owner;

  public ConnectionPoller(CleanupStack owner) {
    this.owner = owner;
  }

  @Override
  public Key register(Connection connection, T attachment) {
    if (!(connection instanceof DataConnection data)) {
      throw new IllegalArgumentException(connection + " belongs to another Weft framework");
    }
    return data.link.register(poller, attachment);
  }

  @Override
  public Key register(SocketChannel socket, T attachment) {
    return poller.register(socket, attachment);
  }

  @Override
  public int poll(Duration timeout, Handler<T> handler) throws IOException {
    return poller.poll(timeout, handler);
  }

  @Override
  public void dedicate() {
    poller.dedicate();
  }

  @Override
  public void wakeup() {
    poller.wakeup();
  }

  @Override
  public void close() {
    owner.disown(this);
    poller.close();
  }
}
