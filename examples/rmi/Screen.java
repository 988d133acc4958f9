import java.rmi.Remote;
import java.rmi.RemoteException;

/** What the solver calls back. */
public interface Screen extends Remote {
  void show(int step, double[] field) throws RemoteException;
}
