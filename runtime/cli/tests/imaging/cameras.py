"""Camera files as OpenCV, ROS and NumPy save them, against OpenCV's pictures."""

import json
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import cv2
import numpy as np
from support import Case, close, noise, zerun

SIZE = WIDTH, HEIGHT = 64, 48
K = np.array([[50, 0, 30], [0, 52.5, 25], [0, 0, 1]])
D = np.array([-0.3, 0.1, 0.01, -0.02, 0.02, 0.05, 0.01, 0.02, 0.03, -0.01, 0.02, 0.01, 0.1, -0.07])
FISHEYE = np.array([-0.02, 0.03, -0.04, 0.05])
R = cv2.Rodrigues(np.array([0.02, -0.05, 0.04]))[0]
P = np.array([[44, 0, 33, -120], [0, 45, 22, 0], [0, 0, 1, 0.0]])
NAMES = ["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4", "tauX", "tauY"]
FOCAL = {"fx": 50, "fy": 52.5, "cx": 30, "cy": 25}
PLAIN = {"width": WIDTH, "height": HEIGHT, **FOCAL, **dict(zip(NAMES[:5], D[:5], strict=True))}

ROS_FILE = f"""image_width: {WIDTH}
image_height: {HEIGHT}
camera_name: narrow_stereo/left
camera_matrix:
  rows: 3
  cols: 3
  data: {K.ravel().tolist()}
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: {D[:5].tolist()}
rectification_matrix:
  rows: 3
  cols: 3
  data: {R.ravel().tolist()}
projection_matrix:
  rows: 3
  cols: 4
  data: {P.ravel().tolist()}
"""
ROS_MESSAGE = f"""header:
  stamp:
    sec: 10
  frame_id: fisheye_frame
height: {HEIGHT}
width: {WIDTH}
distortion_model: rational_polynomial
d: {D[:8].tolist()}
k: {K.ravel().tolist()}
r: {R.ravel().tolist()}
p: {P.ravel().tolist()}
binning_x: 0
binning_y: 0
roi:
  x_offset: 0
  y_offset: 0
  height: 0
  width: 0
  do_rectify: false
---
"""


def store(name: str, **values: object) -> str:
    storage = cv2.FileStorage(name, cv2.FILE_STORAGE_WRITE)
    storage.writeComment("flags: +fix_aspect_ratio")
    for key, value in values.items():
        storage.write(key, value)
    storage.release()
    return name


def write(text: str, name: str = "camera.yaml", encoding: str = "utf-8") -> str:
    Path(name).write_bytes(text.encode(encoding))
    return name


def dump(values: object) -> str:
    return write(json.dumps(values, default=np.ndarray.tolist), "camera.json")


def savez(save: Callable[..., None] = np.savez, **arrays: object) -> str:
    save("camera.npz", **arrays)
    return "camera.npz"


class Cameras(Case):
    def setUp(self) -> None:
        super().setUp()
        self.photo = noise(HEIGHT, WIDTH, 3, dtype="u1", below=256)
        cv2.imwrite("photo.png", self.photo)

    def expect(
        self,
        camera: str,
        d: object = D[:5],
        r: object = None,
        p: object = K,
        k: object = K,
        model: ModuleType = cv2,
        notes: str = "",
    ) -> None:
        """The picture must be OpenCV's. In noise, a level is 1/250 of a pixel."""
        r = np.eye(3) if r is None else r
        maps = model.initUndistortRectifyMap(k, d, r, p, SIZE, cv2.CV_32FC1)
        expected = cv2.remap(self.photo, *maps, cv2.INTER_LINEAR)
        self.assertEqual(zerun(f"remap photo.png out.png --undistort {camera}"), notes)
        close(cv2.imread("out.png").astype(int), expected, 1)
        self.assertGreater(np.count_nonzero(expected), expected.size / 8)

    def refuses(self, camera: str, cause: str) -> None:
        message = zerun(f"remap photo.png refused.png --undistort {camera}", 1)
        self.assertIn(cause, message)
        self.assertIn(camera.split()[0], message)
        self.assertFalse(Path("refused.png").exists())

    def test_opencvs_own_files(self) -> None:
        values = {"calibration_time": "Mon 4 May 12:00:00", "image_width": WIDTH, "flags": 2}
        values |= {"camera_matrix": K, "avg_reprojection_error": 0.4, "fisheye_model": 0}
        for extension in ["yml", "xml", "json"]:
            for d in [D[None, :4], D[:5, None], D[:8], D[None, :12], D[None]]:
                self.expect(store(f"c.{extension}", **values, distortion_coefficients=d), d)

    def test_yaml_of_opencv_4_and_3(self) -> None:
        text = Path(store("c.yml", cameraMatrix=K, distCoeffs=D[None, :5])).read_text()
        for start in ["%YAML:1.0\n---\n", "%YAML:1.0\n"]:
            self.expect(write(start + text.split("---\n")[1]))

    def test_ros(self) -> None:
        self.expect(write(ROS_FILE), r=R, p=P)
        self.expect(write(ROS_MESSAGE * 2), D[:8], R, P)
        self.expect(write(ROS_FILE.replace(", ", ",\n  ")), r=R, p=P)
        unrectified = ROS_FILE.replace(str(P.ravel().tolist()), str([0] * 12))
        self.expect(write(unrectified.replace(str(R.ravel().tolist()), str([0] * 9))))
        fisheye = ROS_FILE.replace("plumb_bob", "equidistant")
        fisheye = fisheye.replace(str(D[:5].tolist()), str(FISHEYE.tolist()))
        self.expect(write(fisheye), FISHEYE, R, P, model=cv2.fisheye)
        self.refuses(write(ROS_MESSAGE.replace("binning_x: 0", "binning_x: 2")), "binning_x is 2")
        self.refuses(write(ROS_MESSAGE.replace("x_offset: 0", "x_offset: 8")), "roi is [8.0, ")

    def test_npz(self) -> None:
        ragged = np.array([np.zeros(2), np.zeros(3)], object)
        self.expect(savez(ret=0.3, mtx=K, dist=D[None, :5], rvecs=ragged, tvecs=np.ones((900, 3))))
        columns = {"K": K.astype(">f4"), "R": np.asfortranarray(R), "P": np.asfortranarray(P)}
        self.expect(savez(np.savez_compressed, D=D, image_size=SIZE, **columns), D, R, P)
        self.expect(savez(mtx=K, dist=D[:5], newcameramtx=P[:, :3], roi=(1, 2, 9, 9), alpha=1), p=P)
        for said in [{"model": "fisheye"}, {"is_fisheye": True}]:
            self.expect(savez(K=K, D=FISHEYE[:, None], **said), FISHEYE, model=cv2.fisheye)
        self.refuses(savez(mtx=K, dist=ragged), "dist is a pickled object")
        Path("camera.npz").write_bytes(Path("camera.npz").read_bytes()[:300])
        self.refuses("camera.npz", "Zip")

    def test_lists_and_sections(self) -> None:
        self.expect(dump({"camera_matrix": K, "dist_coeff": D[None, :5]}))
        self.expect(dump({"IntrinsicMatrix": K.T, "distortion": D[:5], "img_shape": [48, 64, 3]}))
        lens = dict(zip(NAMES[:5], D[:5], strict=True))
        self.expect(dump({"camera": {"intrinsics": FOCAL, "distortion": lens}}))
        self.expect(dump({**PLAIN, "K": K, "D": D[:5]}))
        self.expect(
            write(f"K: {K.tolist()}\nP: &same {P.tolist()}\nnew_K: *same\nD: []"), None, p=P
        )

    def test_named_coefficients(self) -> None:
        self.expect(dump(PLAIN))
        self.expect(dump({**FOCAL, "k1": -0.3}), np.array([-0.3, 0, 0, 0]))
        self.expect(dump({**FOCAL, **dict(zip(NAMES, D, strict=True))}), D)
        self.expect(dump({**PLAIN, "R": R, "P": P}), r=R, p=P)
        self.expect(dump({**PLAIN, "R": R}), r=R)

    def test_skew_is_as_in_opencv(self) -> None:
        k = K + np.array([[0, 0.7, 0], [0, 0, 0], [0, 0, 0]])
        self.expect(dump({"K": k, "D": D[:5]}), k=k, p=k)
        self.expect(dump({"K": k, "D": FISHEYE, "fisheye": 1}), FISHEYE, None, k, k, cv2.fisheye)

    def test_fisheye(self) -> None:
        named = {**FOCAL, **dict(zip(["k1", "k2", "k3", "k4"], FISHEYE, strict=True))}
        for said in [{"model": "fisheye", "p1": 0, "p2": 0}, {"lens": "Kannala-Brandt"}]:
            self.expect(dump(named | said), FISHEYE, model=cv2.fisheye)
        self.expect(store("c.xml", K=K, D=FISHEYE, fisheye_model=1), FISHEYE, model=cv2.fisheye)
        # Part of this picture lies behind the camera.
        turned = cv2.Rodrigues(np.array([0, 0.8, 0]))[0]
        wide = np.array([[12, 0, 32], [0, 12, 24], [0, 0, 1.0]])
        camera = dump({**named, "model": "fisheye", "R": turned, "P": wide})
        self.expect(camera, FISHEYE, turned, wide, model=cv2.fisheye)
        self.refuses(dump({**named, "model": "fisheye", "p1": 0.1}), "p1 is 0.1, but the fisheye")
        self.refuses(dump({"K": K, "D": D[:5], "model": "fisheye"}), "the fisheye model has 4")

    def test_four_coefficients_need_a_model(self) -> None:
        self.refuses(dump({**FOCAL, "k1": 0.1, "k2": 0, "k3": 0, "k4": 0}), "which model is meant")
        camera = savez(K=K, D=FISHEYE)
        self.refuses(camera, "which model is meant")
        self.expect(f"{camera} --lens fisheye", FISHEYE, model=cv2.fisheye)
        self.expect(f"{camera} --lens pinhole", FISHEYE)
        self.refuses(f"{write(ROS_FILE)} --lens fisheye", "distortion_model says that the lens is")

    def test_stereo_pairs(self) -> None:
        other, shift = K * [[1.1], [1.1], [1]], np.array([[-3.0], [0.1], [0]])
        r1, r2, p1, p2, q, *_ = cv2.stereoRectify(K, D[:5], other, D[:8], SIZE, R, shift)
        pair = {"M1": K, "D1": D[:5], "M2": other, "D2": D[:8], "R": R, "T": shift}
        camera = store("pair.yml", **pair, R1=r1, R2=r2, P1=p1, P2=p2, Q=q)
        self.refuses(camera, 'the cameras "left", "right"; choose one with --camera')
        self.expect(f"{camera} --camera left", D[:5], r1, p1)
        self.expect(f"{camera} --camera 2", D[:8], r2, p2, other)
        self.refuses(f"{camera} --camera top", 'no camera "top"')
        camera = savez(left_mtx=K, left_dist=D[:5], mtxR=other, distR=D[:8], R=R)
        self.expect(f"{camera} --camera right", D[:8], p=other, k=other)

    def test_a_pose_is_no_rectification(self) -> None:
        self.expect(dump({**PLAIN, "R": R, "T": [1, 2, 3]}))
        self.expect(dump({"camera": PLAIN, "R": R, "P": P}), r=R, p=P)
        self.refuses(dump({**PLAIN, "R": R, "T": [1, 2, 3], "P": P}), "pose or its rectification")
        self.refuses(dump({**PLAIN, "P": K @ np.c_[R, [1, 2, 3]]}), "must have the rows")

    def test_kalibr(self) -> None:
        lines = [
            f"cam{number}:\n  camera_model: {camera}\n  intrinsics: [50, 52.5, 30, 25]\n"
            f"  distortion_model: {lens}\n  distortion_coeffs: {FISHEYE.tolist()}\n"
            f"  resolution: [{WIDTH}, {HEIGHT}]\n"
            for number, (camera, lens) in enumerate(
                [("pinhole", "radtan"), ("pinhole", "equidistant"), ("omni", "radtan")]
            )
        ]
        camera = write("".join(lines))
        self.expect(f"{camera} --camera cam0", FISHEYE)
        self.expect(f"{camera} --camera cam1", FISHEYE, model=cv2.fisheye)
        self.refuses(f"{camera} --camera cam2", 'camera_model is "omni", but')

    def test_a_file_reads_the_same_however_it_is_saved(self) -> None:
        xml = Path(store("c.xml", K=K, D=D[:5], R=R, P=P)).read_text()
        plain = json.dumps({**PLAIN, "R": R.tolist(), "P": P.tolist()}, indent=1)
        for text in [xml, ROS_FILE, plain, plain[:-1] + ", // checked\n}"]:
            windows = "\ufeff\r\n" + text.replace("\n", "\r\n")
            for encoding in ["utf-8", "utf-16-le"]:
                self.expect(write(windows, "camera.txt", encoding), r=R, p=P)

    def test_harmless_keys_change_nothing(self) -> None:
        self.expect(dump({**FOCAL, "k1": -0.3, "rms": np.nan}), np.array([-0.3, 0, 0, 0]))
        harmless = [("owner", "lab 4"), ("skew", 0), ("sensor", {"width": 6.4}), ("iso", None)]
        for key, value in harmless:
            note = f'warning: camera.json: ignoring the key "{key}"\n'
            self.expect(dump({**PLAIN, key: value}), notes=note)

    def test_a_key_that_may_change_the_model_is_refused(self) -> None:
        for key, value in [
            ("K4", 0.1),
            ("k7", 0.1),
            ("xi", 1.2),
            ("skew", 0.5),
            ("H", P[:, :3]),
            ("fov_scale", 2),
            ("TangentialDistortion", [0.1, 0.2]),
            ("kind", "omnidirectional"),
            ("extra", {"s1": 0.1}),
        ]:
            self.refuses(dump({**PLAIN, key: value}), f'unknown key "{key}"')
        self.refuses(dump({**FOCAL, "kk1": -0.3}), 'unknown key "kk1"')
        self.refuses(dump({"K": K, "lens_terms": D[:5]}), 'unknown key "lens_terms"')
        self.refuses(dump({**PLAIN, "balance": 0}), "cannot apply balance")
        self.refuses(dump({**PLAIN, "model": "mei"}), 'model is "mei", but')

    def test_a_doubtful_file_is_refused(self) -> None:
        for right, wrong, cause in [
            ('"k1"', '"K1"', 'unknown key "K1"'),
            ('"k2"', '"k1"', "k1 is given twice"),
            ('"fy": 52.5,', "", "it has no fy"),
            ("-0.3", "null", "k1 is null"),
            ("-0.3", "NaN", "not a finite number"),
            ("52.5", "0", "fy is 0, but"),
            ("52.5", '"52,5"', 'fy has "52,5"'),
            ("64", "128", "width is 128, but the picture is 64 x 48"),
            ("}", "", "EOF"),
        ]:
            self.refuses(write(json.dumps(PLAIN).replace(right, wrong)), cause)
        self.refuses(dump({"K": K, "D": D[:6]}), "D has 6 numbers")
        self.refuses(dump({"K": K * 0, "D": []}), "with fx and fy above 0")
        self.refuses(dump({**PLAIN, "R": np.ones((3, 3))}), "has no inverse")
        self.refuses(dump({"dist": D[:5]}), "it has no camera matrix")
        self.refuses(write(""), "it is empty")
        self.refuses(write(ROS_FILE.replace("  rows", "\trows")), r'"\trows: 3"')

    def test_limits(self) -> None:
        for deep in ["[" * 99999, "a: " + "[" * 999, "<a>" * 99999 + "</a>" * 99999, "- " * 99999]:
            self.refuses(write(deep), "limit of 64 levels")
        doubling = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
        self.refuses(write("a0: &a0 1\n" + doubling), "limit")
        self.refuses(write(f"a: &a {'x' * 9999}\nb: [{'*a, ' * 19999}]"), "aliases exceed")
        self.refuses(write("a: " + "[" * 99999), "limit of 10000 bracketed lists")

    def test_grid32_is_cv2_undistort(self) -> None:
        zerun(f"remap photo.png out.png --precision grid32 --undistort {dump(PLAIN)}")
        off = cv2.absdiff(cv2.imread("out.png"), cv2.undistort(self.photo, K, D[:5]))
        self.assertLessEqual(np.percentile(off, 99.9), 1)
