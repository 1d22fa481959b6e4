"""Just enough of an RTSP server to pass on the RTP packets sent to `rtp_port`, over TCP."""

import contextlib
import email
import socket
import socketserver
import struct
import threading

SDP = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
    "a=rtpmap:96 H264/90000\r\na=control:stream=0\r\n"
)
HEADERS = {
    b"DESCRIBE": f"Content-Type: application/sdp\r\nContent-Length: {len(SDP)}\r\n",
    b"SETUP": "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n",
}


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            while method := self.rfile.readline().partition(b" ")[0]:
                lines = iter(lambda: self.rfile.readline().strip(), b"")
                sequence = email.message_from_bytes(b"\n".join(lines))["CSeq"]
                reply = f"RTSP/1.0 200 OK\r\nCSeq: {sequence}\r\nSession: 1\r\n"
                reply += f"{HEADERS.get(method, '')}\r\n{SDP if method == b'DESCRIBE' else ''}"
                self.wfile.write(reply.encode())
                while method == b"PLAY":
                    packet = self.server.packets.recv(2000)
                    self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)


class RtspServer(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.packets = socket.socket(type=socket.SOCK_DGRAM)
        self.packets.bind(("127.0.0.1", 0))
        self.packets.settimeout(10)
        self.rtp_port = self.packets.getsockname()[1]
        self.url = f"rtsp://127.0.0.1:{self.server_address[1]}/video"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.packets.close()
