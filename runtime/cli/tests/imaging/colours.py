"""What channels are and how values look, through a remap that changes no pixel."""

import cv2
import numpy as np
import tifffile
from PIL import Image, ImageCms, ImageOps
from support import IDENTITY, SIDE, Case, close, load_tiff, noise, report, same, save_imagej, zerun

STAINS = ["DAPI", "GFP", "RFP <&>", "Cy5 µ", "TL"]


def pixels_of(name: str) -> np.ndarray:
    with Image.open(name) as picture:
        return np.array(picture)


def info_of(name: str) -> dict[str, object]:
    with Image.open(name) as picture:
        return {**picture.info, **picture.getexif()}


def gradient() -> Image.Image:
    y, x = np.mgrid[:SIDE, :SIDE]
    return Image.fromarray(np.dstack([100 + 3 * x, 80 + 4 * y, 200 - x - y]).astype("u1"))


class Channels(Case):
    def test_stains_stay_channels_with_their_names(self) -> None:
        for count in range(2, 6):
            stack, names = noise(count, SIDE, SIDE), STAINS[:count]
            save_imagej("in.tif", stack, axes="CYX", mode="composite", Labels=names)
            self.assertEqual(zerun(f"remap in.tif o.tif {IDENTITY}"), "")
            tiff = load_tiff("o.tif")
            self.assertEqual((tiff.series[0].axes, tiff.pages[0].samplesperpixel), ("CYX", 1))
            self.assertEqual(tiff.imagej_metadata["Labels"], names)
            same(tifffile.imread("o.tif"), stack)

    def test_names_and_colours_go_between_imagej_and_ome(self) -> None:
        stack = noise(3, 2, SIDE, SIDE)
        channels = {"Name": STAINS[2:4], "Color": [0x00FF00FF, 0x0000FFFF]}
        tifffile.imwrite("in.ome.tif", stack, metadata={"axes": "ZCYX", "Channel": channels})
        zerun(f"remap in.ome.tif o.tif {IDENTITY}")
        same(
            [table[:, 255] for table in load_tiff("o.tif").imagej_metadata["LUTs"]],
            [[0, 255, 0], [0, 0, 255]],
        )
        zerun(f"remap o.tif o.ome.tif {IDENTITY}")
        found = tifffile.xml2dict(tifffile.tiffcomment("o.ome.tif"))["OME"]["Image"]["Pixels"]
        self.assertEqual({key: [it[key] for it in found["Channel"]] for key in channels}, channels)
        same(tifffile.imread("o.ome.tif"), stack)
        self.assertIn("the channel names", zerun(f"remap o.tif o.nrrd {IDENTITY}"))

    def test_premultiplied_alpha_stays_so_or_is_divided_out(self) -> None:
        pixels = np.full((SIDE, SIDE, 4), (100, 40, 0, 100), "u1")
        tifffile.imwrite("in.tif", pixels, photometric="rgb", extrasamples=["assocalpha"])
        zerun(f"remap in.tif o.tif {IDENTITY}")
        self.assertEqual(load_tiff("o.tif").pages[0].extrasamples, (1,))
        same(tifffile.imread("o.tif"), pixels)
        zerun(f"remap in.tif o.png {IDENTITY}")
        same(pixels_of("o.png")[0, 0], [255, 102, 0, 100])

    def test_a_fourth_sample_that_is_no_alpha_does_not_become_one(self) -> None:
        tifffile.imwrite(
            "in.tif", noise(SIDE, SIDE, 4), photometric="rgb", extrasamples=["unspecified"]
        )
        zerun(f"remap in.tif o.tif {IDENTITY}")
        self.assertEqual(load_tiff("o.tif").pages[0].extrasamples, (0,))


class Looks(Case):
    def test_a_picture_is_turned_upright_once(self) -> None:
        exif = Image.Exif()
        exif[0x112] = 6
        for extension in ["jpg", "png", "tif"]:
            gradient().save(f"in.{extension}", exif=exif)
            zerun(f"remap in.{extension} o.{extension} {IDENTITY}")
            with Image.open(f"o.{extension}") as result:
                close(np.array(ImageOps.exif_transpose(result), int), np.rot90(gradient(), -1), 8)

    def test_the_profile_resolution_and_camera_go_between_formats(self) -> None:
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        exif = Image.Exif()
        exif[0x10F] = "Camera"
        for source in ["jpg", "png", "tif"]:
            gradient().save(f"in.{source}", icc_profile=profile, dpi=(1200, 1200), exif=exif)
            for target in ["jpg", "png", "tif"]:
                self.assertEqual(zerun(f"remap in.{source} o.{target} {IDENTITY}"), "")
                found = info_of(f"o.{target}")
                self.assertEqual((found["icc_profile"], found[0x10F]), (profile, "Camera"))
                close(np.array(found["dpi"], float), [1200, 1200], 0.02)

    def test_white_stays_white(self) -> None:
        grey = noise(SIDE, SIDE, dtype="u1")
        tifffile.imwrite("in.tif", grey, photometric="miniswhite")
        zerun(f"remap in.tif o.tif {IDENTITY}")
        self.assertEqual(load_tiff("o.tif").pages[0].photometric, 0)
        same(tifffile.imread("o.tif"), grey)
        zerun(f"remap in.tif o.png {IDENTITY}")
        same(pixels_of("o.png"), 255 - grey)

    def test_a_transparent_colour_is_kept(self) -> None:
        grey, deep = (Image.fromarray(noise(SIDE, SIDE, dtype=it)) for it in ["u1", "u2"])
        for picture, key in [(grey, 7), (deep, 300), (gradient(), (1, 2, 3))]:
            picture.save("in.png", transparency=key)
            zerun(f"remap in.png o.png {IDENTITY}")
            self.assertEqual(info_of("o.png")["transparency"], key)

    def test_the_indices_of_a_palette_stay_ids_under_nearest(self) -> None:
        ids = np.array([0, 5, 200], "u1")[noise(SIDE, SIDE, below=3)]
        colours = noise(3, 256, below=256) * 257
        tifffile.imwrite("in.tif", ids, photometric="palette", colormap=colours)
        for name in ["o.tif", "o.npy"]:
            zerun(f"remap in.tif {name} {IDENTITY} --interpolation nearest")
        same(tifffile.imread("o.tif"), ids)
        same(np.load("o.npy"), ids)
        same(load_tiff("o.tif").pages[0].colormap, colours)


class Jpeg(Case):
    def test_it_is_as_good_as_opencv_writes_it(self) -> None:
        photo = cv2.resize(noise(9, 9, 3, dtype="u1"), (101, 75), interpolation=cv2.INTER_CUBIC)
        cv2.imwrite("in.png", photo)
        np.save("zero.npy", np.zeros((75, 101, 2), "f4"))
        for option, quality in [("", 95), ("--quality 40", 40)]:
            zerun(f"remap in.png o.jpg {IDENTITY} {option}")
            cv2.imwrite("peer.jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, quality])
            ours, theirs = (cv2.PSNR(cv2.imread(name), photo) for name in ["o.jpg", "peer.jpg"])
            self.assertAlmostEqual(ours, theirs, delta=0.5)
        self.assertEqual(report("info o.jpg")["shape"], [75, 101, 3])

    def test_what_it_would_spoil_is_refused(self) -> None:
        np.save("ids.npy", noise(SIDE, SIDE, dtype="u1"))
        np.save("deep.npy", noise(SIDE, SIDE))
        self.assertIn("would change the ids", zerun("exclude-edges ids.npy o.jpg", 1))
        self.assertIn("not uint16", zerun(f"remap deep.npy o.jpg {IDENTITY}", 1))
