<!-- Format 1. Every later version must read this file, unchanged, with the same meaning. -->
<site>
  <forbid component="ssh splice"/>
  <require encryption="true"/>
  <limit peer="?* *.lyon" service="files mpi-*"/>
  <limit component="shm tls tcp relay mux resume"/>
  <allow service="files" peer="*.lyon"/>
  <settings> <tcp ports="20000-20100"/> </settings>
</site>
