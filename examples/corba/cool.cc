// The simulation for omniORB. It registers with the naming service, and knows nothing of Weft.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <thread>

#include "heat.hh"

class Cool : public POA_heat::Simulation {
 public:
  void watch(heat::Viewer_ptr who) override {
    std::thread(run, heat::Viewer::_duplicate(who)).detach();
  }

 private:
  static void run(heat::Viewer_ptr who) {
    heat::Viewer_var viewer = who;
    try {
      for (int step = 1; step <= 36000; step++) {
        viewer->show(step, 500 / std::sqrt(step));
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      }
    } catch (const CORBA::SystemException& gone) {
      std::fprintf(stderr, "a viewer has gone: %s\n", gone._name());
    }
  }
};

int main(int argc, char** argv) {
  CORBA::ORB_var orb = CORBA::ORB_init(argc, argv);
  CORBA::Object_var root = orb->resolve_initial_references("RootPOA");
  PortableServer::POA_var poa = PortableServer::POA::_narrow(root);
  PortableServer::POAManager_var manager = poa->the_POAManager();
  manager->activate();

  Cool cool;
  heat::Simulation_var simulation = cool._this();
  CORBA::Object_var service = orb->resolve_initial_references("NameService");
  CosNaming::NamingContextExt_var names = CosNaming::NamingContextExt::_narrow(service);
  CosNaming::Name_var name = names->to_name("simulation");
  names->rebind(name, simulation);
  std::puts("the C++ simulation is ready");
  std::fflush(stdout);
  orb->run();
}
