<?xml version="1.0" encoding="UTF-8"?>
<!-- What "auto" stands for, and the bootstrap stack of a site file that gives none.
     Stacks are written in the short form, and some rule must match every request. -->
<site version="1">
  <!-- The gateways. One is tried only if a site file at either end fills in its settings.
       The first that is filled in takes the place of tcp in the bootstrap stack. -->
  <settings> <socks/> <http-proxy/> <ssh/> </settings>
  <bootstrap> <tls/> <tcp/> </bootstrap>
  <!-- Here ?* stands for the nodes of this site with no NAT or gateway between them and this one,
       and "auto" for the stacks that any other node gets.
       A host with no fabric adapter loads nothing of the first two rules. -->
  <rule channel="data" peer="?*" if-exists="/dev/infiniband /dev/cxi0 /dev/hfi1_0"
        use="shm rdma ucx:via=fabric ofi:via=fabric unix tls/tcp tls/reverse auto"/>
  <rule channel="control" peer="?*" if-exists="/dev/infiniband /dev/cxi0 /dev/hfi1_0"
        use="shm rdma ucx:via=fabric ofi:via=fabric auto"/>
  <rule channel="data" peer="?*" use="shm unix tls/tcp tls/reverse auto"/>
  <!-- The service of "weft send", and the bulk streams of "weft exec". All of an SSH login is one
       TCP connection, and the relay's links and bandwidth are everybody's, so those two get one
       lane. -->
  <rule channel="data" service="files"
        use="shm unix resume/parallel/tls/tcp resume/parallel/tls/reverse resume/parallel/tls/splice
             resume/parallel/tls/socks resume/parallel/tls/http-proxy
             resume/parallel:lanes=1/tls/ssh resume/parallel:lanes=1/tls/relay"/>
  <rule channel="data" service="weft.exec-bulk"
        use="shm unix resume/parallel/tls/tcp resume/parallel/tls/reverse resume/parallel/tls/splice
             resume/parallel/tls/socks resume/parallel/tls/http-proxy
             resume/parallel:lanes=1/tls/ssh resume/parallel:lanes=1/tls/relay"/>
  <rule channel="data"
        use="shm unix mux/resume/tls/tcp mux/resume/tls/reverse mux/resume/tls/splice
             mux/resume/tls/socks mux/resume/tls/http-proxy mux/resume/tls/ssh
             mux/resume/tls/relay"/>
  <rule channel="control"
        use="shm unix tls/tcp tls/reverse tls/splice tls/socks tls/http-proxy tls/ssh tls/relay"/>
</site>
