import java.rmi.Remote;
import java.rmi.RemoteException;

/** What the viewer calls. */
public interface Simulation extends Remote {
  void run(int steps, Screen screen) throws RemoteException;
}
