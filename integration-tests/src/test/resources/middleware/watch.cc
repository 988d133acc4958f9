// The viewer of examples/corba for omniORB. It prints two steps of the simulation at argv[1].
#include <cstdio>
#include <future>

#include "heat.hh"

class Watch : public POA_heat::Viewer {
 public:
  std::promise<void> done;

  void show(CORBA::Long, CORBA::Double peak) override {
    if (++calls <= 2) std::printf("called back with %.0f degrees\n", peak);
    if (calls == 2) done.set_value();
  }

 private:
  int calls = 0;
};

int main(int argc, char** argv) {
  CORBA::ORB_var orb = CORBA::ORB_init(argc, argv);
  CORBA::Object_var root = orb->resolve_initial_references("RootPOA");
  PortableServer::POA_var poa = PortableServer::POA::_narrow(root);
  PortableServer::POAManager_var manager = poa->the_POAManager();
  manager->activate();

  Watch watch;
  heat::Viewer_var viewer = watch._this();
  CORBA::Object_var found = orb->string_to_object(argv[1]);
  heat::Simulation_var simulation = heat::Simulation::_narrow(found);
  simulation->watch(viewer);
  watch.done.get_future().wait();
  orb->destroy();
}
