import json
from copy import deepcopy

import numpy as np
import pytest
from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer

import gazeveil
from gazeveil import InputError
from gazeveil.live.audience import Receipt
from gazeveil.live.gatekeeper import Gatekeeper
from gazeveil.live.protocol import Area
from gazeveil.live.samples import Chunk


def steady(ride, **values):
    channels = {name: np.full(len(ride.time_s), values.get(name, 3.0)) for name in ride.channels}
    return gazeveil.Recording("steady", ride.time_s, channels)


def test_samples_need_both_a_request_and_a_grant_and_follow_the_level(serve, join, ride, tmp_path):
    server = serve(replay=steady(ride, gaze_yaw_deg=17.3, left_pupil_mm=6.5, right_pupil_mm=6.5), loop=True, speed=3)
    asking, other, wearer = join(server.app_url), join(server.app_url), join(server.wearer_url)
    asking.send(type="ask", kind="samples")
    assert [asking.next()["type"] for _ in range(2)] == ["release"] * 2
    wearer.send(type="grant", kind="samples", granted=True)
    messages = [asking.next("samples") for _ in range(40)]
    found = dict(zip(messages[0]["columns"], np.vstack([message["rows"] for message in messages]).T, strict=True))
    assert "heart_rate_bpm" not in found
    assert np.diff(found["time_s"]).min() == pytest.approx(1 / 60, abs=1e-5)
    assert np.median(found["gaze_yaw_deg"]) != pytest.approx(17.3, abs=0.1)
    assert np.median(found["left_pupil_mm"]) < 6
    charges = json.loads((tmp_path / "ledger.json").read_text())["charges"]
    assert ("stream", None) in [(charge["kind"], charge["epsilon"]) for charge in charges]

    wearer.send(type="level", level="off")
    asking.next("samples", lambda message: message["level"] == "off" and message["rows"][-1][1] == 17.3)
    wearer.send(type="pause", paused=True)
    asking.next("withheld")
    assert asking.next()["type"] == "withheld"
    assert set(iter(lambda: other.next()["type"], "withheld")) == {"release"}


def test_a_budget_rules_samples_out(serve, join):
    wearer = join(serve(budget=9).wearer_url)
    wearer.send(type="grant", kind="samples", granted=True)
    assert "budget" in wearer.next("refused")["reason"]
    for options, reason in [({"budget": 9, "vrchat": "9"}, "budget"), ({"mechanism": "blur"}, "no stream mechanism")]:
        with pytest.raises(InputError, match=reason):
            serve(**options)


def test_vrchat_gets_its_documented_signs(serve, ride, stack):
    """Its manual's example: 15° up and 20° right is (-15, 20)."""
    heard, dispatcher = [], Dispatcher()
    dispatcher.set_default_handler(lambda *message: heard.append(message))
    listener = stack.enter_context(BlockingOSCUDPServer(("127.0.0.1", 0), dispatcher))
    source = steady(ride, gaze_yaw_deg=20, gaze_pitch_deg=14)
    serve(replay=source, loop=True, level="low", mechanism="spatial", vrchat=str(listener.server_address[1]))
    for _ in range(30):
        listener.handle_request()
    assert heard[-1] == ("/tracking/eye/CenterPitchYaw", -14, 20)


def area(name, yaw_deg, pitch_deg, radius_deg=0.01):
    return {"name": name, "yaw_deg": yaw_deg, "pitch_deg": pitch_deg, "radius_deg": radius_deg}


def test_an_application_gets_the_kinds_it_is_granted_and_no_other(serve, join, ride):
    source = steady(ride, gaze_yaw_deg=10, gaze_pitch_deg=0, head_yaw_deg=30, head_pitch_deg=0, head_roll_deg=0)
    server = serve(replay=source, loop=True, speed=3, level="medium", grant=["selections"])
    app, wearer = join(server.app_url), join(server.wearer_url)
    app.send(type="areas", areas=[area("eye alone", 10, 0, 8), area("door", 41, 1), area("ahead", 0, 0)])
    for kind in ("samples", "tiles", "areas", "selections"):
        app.send(type="ask", kind=kind)
    chosen = app.next(where=lambda message: message["type"] != "release")
    assert (chosen["type"], chosen["area"], chosen["frame"]) == ("selection", "door", "world")
    assert [app.next()["type"] for _ in range(2)] == ["release"] * 2
    for kind in ("areas", "tiles"):
        wearer.send(type="grant", kind=kind, granted=True)
    assert app.next("area")["area"] == "door"
    tiles = app.next("tiles", lambda message: len(message["tiles"]) < 30)
    assert 6 * tiles["columns"] + (180 + 40) // 15 in tiles["tiles"]


@pytest.mark.parametrize("eye", ["left", "right"])
def test_the_gatekeeper_follows_a_source_with_one_eye(eye):
    time_s = np.arange(6, 60) / 60
    chunk = Chunk(time_s, (f"{eye}_yaw_deg", f"{eye}_pitch_deg"), np.tile([20.0, 0], (len(time_s), 1)))
    cells = Gatekeeper(["gaze_yaw_deg"], 60).look([chunk], "medium", 0.1, 1).cells
    assert cells.channels["world_yaw_deg"][-1] == pytest.approx(20)


def test_tiny_shifting_areas_cannot_tell_two_gazes_in_one_cell_apart(rng):
    def told(yaw_deg):
        gatekeeper, receipt, probe, found = Gatekeeper(["gaze_yaw_deg"], 60), Receipt("", ""), deepcopy(rng), []
        for tick in range(6, 300):
            places = probe.normal([20, 0], 3, (64, 2))
            receipt.areas = tuple(Area(**area(str(n), *place)) for n, place in enumerate(places))
            chunk = Chunk(np.array([tick / 60]), ("gaze_yaw_deg", "gaze_pitch_deg"), np.array([[yaw_deg(tick), 0]]))
            glimpse = gatekeeper.look([chunk], "medium", tick / 60, (tick + 1) / 60)
            found += gatekeeper.messages(glimpse, receipt, ["areas", "selections", "tiles"])
        return found

    still = told(lambda tick: 20.0)
    assert len(still) > 40
    assert still == told(lambda tick: np.nan if 100 < tick < 130 else 20 + 2.4 * np.sin(tick))
    assert still != told(lambda tick: 26.0)
