"""A camera and a listener for the tests of the nodes."""

import array
import itertools
import time

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.time import Time
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

from cameras import raw_fields
from crack_seg_ros.pictures.encodings import mono_pixels, stamp_ns
from crack_seg_ros.ros.harness import NodeProcess, Probe, wait_until
from helpers import parse_event


def image_of(bgr, encoding="bgr8", **options):
    fields = raw_fields(bgr, encoding, **options)
    return Image(**fields | {"data": array.array("B", fields["data"])})


class Rig(Probe):
    def __init__(self, namespace):
        super().__init__(namespace)
        self.namespace = namespace
        self._nodes, self._clients = [], {}
        self._stamps_ns = itertools.count(10**18, 10**8)
        self.masks = self.collect(Image, "crack/mask")
        self._events = self.collect(String, "crack/events")
        self._diagnostics = self.collect(DiagnosticArray, "/diagnostics")
        self.camera = None

    def __exit__(self, *error):
        statuses = [node.stop() for node in self._nodes]
        super().__exit__(*error)
        for node, status in zip(self._nodes, statuses, strict=True):
            assert "Traceback" not in node.log and status in (0, 1), f"{status}\n{node.log}"

    def start(self, executable, ros_args=(), **parameters):
        self._nodes.append(NodeProcess(executable, self.namespace, ros_args, **parameters))
        return self._nodes[-1]

    def forget(self, node):
        """Leave a node that has ended out of the final check."""
        self._nodes.remove(node)

    def open_camera(self, kind=Image, topic="camera/image_raw", qos=5):
        """Replace the camera."""
        if self.camera:
            self.node.destroy_publisher(self.camera)
        self.camera = self.node.create_publisher(kind, topic, qos)

    def send(self, message, at_ns=None):
        if not self.camera:
            self.open_camera()
        at_ns = next(self._stamps_ns) if at_ns is None else at_ns
        message.header = Header(stamp=Time(nanoseconds=at_ns).to_msg(), frame_id="camera")
        self.camera.publish(message)
        return at_ns

    def mask_of(self, message, at_ns=None):
        """Send a frame until its mask comes back, since discovery may still be under way."""
        self.masks.clear()
        deadline_s, sent = time.monotonic() + 60, set()
        while time.monotonic() < deadline_s:
            sent.add(self.send(message, at_ns))
            for _ in range(100):
                for mask in list(self.masks):
                    if stamp_ns(mask) in sent:
                        assert (mask.encoding, mask.header.frame_id) == ("mono8", "camera")
                        return mono_pixels(mask)
                time.sleep(0.003)
        raise AssertionError("no mask came")

    @property
    def events(self):
        return [parse_event(message.data) for message in list(self._events)]

    def wait_for_events(self):
        wait_until(lambda: self.node.count_publishers(f"{self.namespace}/crack/events"), "events")

    def status(self, node="crack_segmenter"):
        """Return a node's next diagnostics."""
        self._diagnostics.clear()

        def own():
            return [
                s
                for m in list(self._diagnostics)
                for s in m.status
                if s.name == f"{self.namespace}/{node}"
            ]

        wait_until(own, "diagnostics")
        status = own()[0]
        return {"level": status.level, "summary": status.message} | {
            v.key: v.value for v in status.values
        }

    def wait_for_status(self, level, words, node="crack_segmenter"):
        """Return the first diagnostics of this level whose summary holds these words."""
        deadline_s = time.monotonic() + 30
        while (status := self.status(node))["level"] != level or words not in status["summary"]:
            assert time.monotonic() < deadline_s, status
        return status

    def call(self, kind, service, **fields):
        if not (client := self._clients.get(service)):
            client = self._clients[service] = self.node.create_client(kind, service)
            assert client.wait_for_service(30)
            time.sleep(0.2)  # The service may not yet have matched the reply's reader.
        future = client.call_async(kind.Request(**fields))
        wait_until(future.done, service)
        return future.result()

    def set(self, name, value):
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call(
            SetParameters, "crack_segmenter/set_parameters", parameters=[parameter]
        ).results[0]
