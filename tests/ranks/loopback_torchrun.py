"""`torchrun` with these arguments, listening on the loopback interface alone.

Its store would listen on every interface. It takes over one that this process already serves.
"""

import os
import socket
import sys

from torch.distributed import TCPStore
from torch.distributed.run import main

listener = socket.create_server(("127.0.0.1", 0))
host, port = listener.getsockname()
store = TCPStore(host, port, None, True, multi_tenant=True, master_listen_fd=listener.detach())
os.environ["GLOO_SOCKET_IFNAME"] = "lo"
main([f"--master-addr={host}", f"--master-port={port}", f"--local-addr={host}", *sys.argv[1:]])
