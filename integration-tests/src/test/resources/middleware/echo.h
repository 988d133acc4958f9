//gsoap ns service name: echo
//gsoap ns service namespace: urn:echo
struct ns__echoResponse {
  char *server;
  char *caller;
  char *text;
};
int ns__echo(char *text, struct ns__echoResponse *reply);
