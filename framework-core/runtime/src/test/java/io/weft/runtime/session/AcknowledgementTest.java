package io.weft.runtime.session;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AcknowledgementTest extends OnTwoSessions {
  private Connection writer;
  private Connection reader;

  @BeforeEach
  void writeSomeBytes() throws Exception {
    start("first");
    writer = connect();
    reader = listener.accept();
    writer.write(ByteBuffer.allocate(100));
  }

  private void assertLoss(String cause) {
    String message =
        assertThrows(IOException.class, () -> caller.stacks().closeConnections(false)).getMessage();
    assertTrue(message.endsWith("did not deliver all that was written: " + cause), message);
  }

  @Test
  void thePeerAcknowledgesAClosedConnectionBeforeItsApplicationReads() throws Exception {
    writer.close();

    assertTrue(writer.delivered().get());
    assertTrue(fromCaller.types().contains("Closing"));
    assertEquals(100, reader.inputStream().readAllBytes().length);
  }

  @Test
  void aPeerThatNeverAcknowledgesTimesOut() throws Exception {
    fromServer.dropping = true;
    writer.close();
    FakeClock.until(() -> fromCaller.types().contains("Closing"));

    clock.advance(Duration.ofSeconds(31));

    assertLoss("the peer made no progress for 30 s");
  }

  @Test
  void aFailedReadDoesNotHideALossFromTheWriter() throws Exception {
    reader.abort();
    assertThrows(IOException.class, () -> writer.inputStream().read());
    writer.close();

    assertLoss("the peer closed the connection first");
  }

  @Test
  void aSocketsFailedReadReportsTheLossAsTcpDoes() throws Exception {
    writer.useSocketSemantics();
    fromServer.dropping = true;
    reader.abort();
    assertThrows(IOException.class, () -> writer.inputStream().read());
    writer.close();
    clock.advance(Duration.ofSeconds(31));

    assertDoesNotThrow(() -> caller.stacks().closeConnections(false));
  }
}
