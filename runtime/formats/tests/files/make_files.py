"""Saves arrays as tifffile, Pillow, OpenCV, NumPy and pynrrd do, with what each must read as.

Usage: make_files.py FOLDER [DATA]. With DATA, it describes the real files there instead.
FOLDER/cases.json lists the cases; the expected samples of each are in a raw file of their own.
"""

import bz2
import gzip
import json
import sys
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path

import cv2
import nibabel
import nrrd
import numpy as np
import tifffile
from numpy.typing import DTypeLike
from PIL import Image, ImageOps

FOLDER = Path(sys.argv[1])
RANDOM = np.random.default_rng(1)
NUMBERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]
CASES: list[dict[str, object]] = []


def noise(*shape: int, dtype: DTypeLike = "u1") -> np.ndarray:
    if np.dtype(dtype).kind in "iu":
        limits = np.iinfo(dtype)
        return RANDOM.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return RANDOM.normal(size=shape).astype(dtype)


def smooth() -> np.ndarray:
    y, x = np.mgrid[:40, :56]
    return np.dstack([4 * x, 5 * y, 255 - 2 * (x + y)]).astype("u1")


def expect(name: str, array: np.ndarray, axes: str | None, **more: object) -> Path:
    """Adds a case, and returns where its file belongs. `role` in `more` picks the reader."""
    raw = FOLDER / f"{len(CASES)}.expected"
    array.astype(array.dtype.newbyteorder("=")).tofile(raw)
    case = {"shape": array.shape, "dtype": array.dtype.name, "axes": axes, "raw": raw.name}
    CASES.append({"file": name, **case, **more})
    return FOLDER / name


def refuse(name: str, message: str, **more: object) -> Path:
    CASES.append({"file": name, "error": message, **more})
    return FOLDER / name


def npy() -> None:
    for code in [*NUMBERS, "f2"]:
        array = noise(3, 4, 5, dtype=code)
        np.save(expect(f"{code}.npy", array, "QQQ"), array)
        swapped = np.asfortranarray(array.astype(">" + code))
        np.save(expect(f"{code}-big-fortran.npy", array, "QQQ"), swapped)
    large = noise(701, 3, 257, dtype="u2")
    np.save(expect("large-fortran.npy", large, "QQQ"), np.asfortranarray(large))
    mask = noise(4, 5) > 127
    np.save(expect("mask.npy", mask, "QQ"), mask)
    expect("mask.npy", mask.astype("u1"), "YX", role="labels")
    with expect("version-3.npy", mask, "QQ").open("wb") as file:
        np.lib.format.write_array(file, mask, version=(3, 0))
    cube = noise(5, 6, 3)
    np.save(expect("cube.npy", cube, "YXC", role="image"), cube)
    expect("cube.npy", cube, "ZYX", role="labels")
    expect("cube.npy", cube, "ZYX", role="volume")
    field = noise(2, 3, 4, 3, dtype="f4")
    np.save(expect("field.npy", field, "ZYXC", role="volume"), field)
    film = noise(2, 3, 6, 7)
    np.save(refuse("film.npy", "--input-axes TZYX", role="labels"), film)
    expect("film.npy", film, "TZYX", role="labels", names="tzyx")
    expect("film.npy", np.moveaxis(film, 0, 3), "ZYXC", role="volume", names="C,Z,Y,X")
    np.save(expect("xyzt.npy", film, "TZYX", role="image", names="XYZT"), film.T)
    refuse("film.npy", "[2, 3, 6, 7]", role="labels", names="ZYX")
    for shape, axes in [((9, 8, 5), "YXC"), ((5, 8, 9), "ZYX"), ((20, 20, 20), "ZYX")]:
        array = noise(*shape)
        np.save(expect(f"{shape[0]}.npy", array, axes, role="image"), array)
    np.save(refuse("open.npy", "YXC or ZYX", role="image"), noise(30, 30, 20))
    np.save(expect("scalar.npy", np.array(2.5), ""), 2.5)
    np.save(refuse("line.npy", "fewer than two axes", role="image"), noise(5))
    np.save(refuse("empty.npy", "it is empty"), noise(0, 5))
    np.save(refuse("complex.npy", "Complex"), np.zeros(3, "c8"))
    np.save(refuse("objects.npy", "Object"), np.array([{}]))
    np.save(refuse("records.npy", "structured"), np.zeros(3, [("a", "u1")]))


def png() -> None:
    for channels in range(1, 5):
        array = noise(9, 11, channels).squeeze()
        Image.fromarray(array).save(expect(f"{channels}.png", array, "YXC"[: array.ndim]))
    deep = noise(9, 11, 3, dtype="u2")
    cv2.imwrite(str(expect("rgb16.png", deep, "YXC")), deep[..., ::-1])
    Image.fromarray(deep[..., 0]).save(expect("grey16.png", deep[..., 0], "YX"))
    for extension in ["png", "tif"]:
        mask = noise(9, 11) > 127
        name = f"mask.{extension}"
        Image.fromarray(mask).save(expect(name, mask.astype("u1"), "YX", role="labels"))
        expect(name, mask.astype("u1") * 255, "YX", role="image")
        for colours in [3, 11, 200]:
            indices = noise(9, 11) % colours
            picture = Image.fromarray(indices)
            picture.putpalette(noise(colours, 3).tobytes())
            name = f"palette-{colours}.{extension}"
            picture.save(expect(name, indices, "YX", role="labels"))
            expect(name, np.array(picture.convert("RGB")), "YXC", role="image")
    picture.info["transparency"] = bytes([0, 128])
    picture.save(expect("clear.png", np.array(picture.convert("RGBA")), "YXC", role="image"))
    frames = [Image.fromarray(noise(4, 4)) for _ in range(2)]
    frames[0].save(refuse("animated.png", "animated"), save_all=True, append_images=frames[1:])
    refuse("3.png", "3 channels", role="labels")
    interlaced(expect("interlaced.png", deep, "YXC"), deep)


def interlaced(path: Path, rgb16: np.ndarray) -> None:
    """None of the libraries writes Adam7."""

    def chunk(data: bytes) -> bytes:
        return (len(data) - 4).to_bytes(4) + data + zlib.crc32(data).to_bytes(4)

    passes = zip(
        [0, 0, 4, 0, 2, 0, 1],
        [8, 8, 8, 4, 4, 2, 2],
        [0, 4, 0, 2, 0, 1, 0],
        [8, 8, 4, 4, 2, 2, 1],
        strict=True,
    )
    rows = [row for y, dy, x, dx in passes for row in rgb16.astype(">u2")[y::dy, x::dx]]
    pixels = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    size = rgb16.shape[1].to_bytes(4) + rgb16.shape[0].to_bytes(4)
    chunks = [b"IHDR" + size + bytes([16, 2, 0, 0, 1]), b"IDAT" + pixels, b"IEND"]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))
    assert (cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1] == rgb16).all()


def jpeg() -> None:
    def save(name: str, picture: Image.Image, **options: object) -> None:
        picture.save(FOLDER / name, "JPEG", quality=95, **options)
        upright = ImageOps.exif_transpose(Image.open(FOLDER / name))
        array = np.array(upright.convert("L" if picture.mode == "L" else "RGB"))
        expect(name, array, "YXC"[: array.ndim], tolerance=4)

    photo = Image.fromarray(smooth())
    save("photo.jpg", photo)
    save("progressive.jpg", photo, progressive=True, subsampling=0)
    save("restarts.jpg", photo, restart_marker_rows=1)
    save("grey.jpg", photo.convert("L"))
    save("cmyk.jpg", photo.convert("CMYK"))
    save("really-a-jpeg.png", photo)
    clean = (FOLDER / "photo.jpg").read_bytes()
    stray = clean.replace(b"\xff\xdb", bytes(6) + b"\xff\xdb", 1)[:-2] + bytes(3) + clean[-2:]
    pixels = np.array(Image.open(FOLDER / "photo.jpg"))
    expect("stray-bytes.jpg", pixels, "YXC", tolerance=4).write_bytes(stray + b"trailer")
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = orientation
        save(f"turned-{orientation}.jpg", photo, exif=exif)
        upright = np.array(
            ImageOps.exif_transpose(Image.open(FOLDER / f"turned-{orientation}.jpg"))
        )
        lossless = Image.open(FOLDER / "photo.jpg")
        for extension in ["png", "tif"]:
            lossless.save(expect(f"turned-{orientation}.{extension}", upright, "YXC"), exif=exif)


def tiff_encodings() -> None:
    for code in [*NUMBERS, "f2"]:
        array = noise(2, 7, 9, dtype=code)
        for order, name in [("<", "little"), (">", "big")]:
            path = expect(f"{code}-{name}.tif", array, "ZYX", role="volume")
            tifffile.imwrite(path, array, byteorder=order, bigtiff=code[0] == "i")
    for compression in ["zlib", "lzw", "packbits", "zstd"]:
        for code in ["u1", "i2", "f4"]:
            array = noise(2, 37, 41, 3, dtype=code)
            options = {"compression": compression, "predictor": compression != "packbits"}
            for name, chunks in [("strips", {"rowsperstrip": 5}), ("tiles", {"tile": (16, 32)})]:
                stem = f"{compression}-{code}-{name}"
                path = expect(f"{stem}.tif", array, "ZYXC")
                tifffile.imwrite(path, array, photometric="rgb", **options, **chunks)
                path, planes = expect(f"{stem}-planar.tif", array, "ZYXC"), np.moveaxis(array, 3, 1)
                tifffile.imwrite(
                    path, planes, photometric="rgb", planarconfig="separate", **options, **chunks
                )
    path = FOLDER / "jpeg.tif"
    tifffile.imwrite(path, smooth(), compression="jpeg", tile=(32, 32))
    expect(path.name, tifffile.imread(path), "YXC", tolerance=4)
    path = FOLDER / "pillow-jpeg.tif"
    Image.fromarray(smooth()).save(path, compression="jpeg")
    expect(path.name, np.array(Image.open(path)), "YXC", tolerance=4)
    mask = noise(21, 35) > 127
    path = expect("fax.tif", mask.astype("u1"), "YX")
    Image.fromarray(mask).save(path, compression="group4")
    tifffile.imwrite(expect("bool.tif", mask.astype("u1"), "YX"), mask, tile=(16, 16))
    grey, rgba = noise(7, 9), noise(7, 9, 4, dtype="u2")
    tifffile.imwrite(expect("inverted.tif", grey, "YX"), grey, photometric="miniswhite")
    path = expect("extra.tif", rgba, "YXC")
    tifffile.imwrite(path, rgba, photometric="rgb", extrasamples=["unspecified"])
    cv2.imwrite(str(expect("opencv.tif", rgba, "YXC")), rgba[..., [2, 1, 0, 3]])
    tifffile.imwrite(refuse("lzma.tif", "LZMA"), grey, compression="lzma")
    tifffile.imwrite(refuse("complex.tif", "complex"), grey.astype("c8"))
    Image.fromarray(smooth()).convert("CMYK").save(refuse("cmyk.tif", "CMYK"))


def packed_tiff(path: Path, array: np.ndarray, bits: int, tile: int = 0, **options: object) -> None:
    """tifffile does not pack bits, so it is given each strip or tile as bytes."""

    def pack(part: np.ndarray) -> bytes:
        digits = part.reshape(len(part), -1, 1) >> np.arange(bits)[::-1] & 1
        packed = np.packbits(digits.reshape(len(part), -1).astype("u1"), axis=1).tobytes()
        return zlib.compress(packed)

    parts = list(array)
    if tile:
        whole = np.pad(array, [(0, 0), (0, -array.shape[1] % tile), (0, -array.shape[2] % tile)])
        rows, columns = (range(0, side, tile) for side in whole.shape[1:])
        parts = [page[y : y + tile, x : x + tile] for page in whole for y in rows for x in columns]
        options["tile"] = (tile, tile)
    chunks = map(pack, parts)
    tifffile.imwrite(path, chunks, shape=array.shape, dtype="u2", compression="zlib", **options)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for page in tiff.pages:
            page.tags["BitsPerSample"].overwrite([bits] * page.samplesperpixel)
    assert (tifffile.imread(path) == array).all()


def tiff_of_odd_depths() -> None:
    for bits in [10, 12, 14]:
        grey = noise(2, 21, 35, dtype="u2") >> 16 - bits
        packed_tiff(expect(f"{bits}.tif", grey, "ZYX", role="image"), grey, bits, byteorder=">")
        packed_tiff(expect(f"{bits}-tiles.tif", grey, "ZYX", role="image"), grey, bits, tile=16)
        rgb = noise(2, 5, 7, 3, dtype="u2") >> 16 - bits
        packed_tiff(expect(f"{bits}-rgb.tif", rgb, "ZYXC"), rgb, bits, photometric="rgb")


def tiff_stacks() -> None:
    stack = noise(5, 6, 7, dtype="u2")
    pages = [Image.fromarray(page) for page in stack]
    pages[0].save(
        expect("pillow.tif", stack, "ZYX"), save_all=True, append_images=pages[1:], dpi=(300, 300)
    )
    cv2.imwritemulti(str(expect("opencv-stack.tif", stack, "ZYX")), list(stack))
    with tifffile.TiffWriter(expect("appended.tif", stack, "ZYX")) as writer:
        for page in stack:
            writer.write(page)
            writer.write(page[::2, ::2], subfiletype=1)
    with tifffile.TiffWriter(refuse("mixed.tif", "page 2 is 7 × 3")) as writer:
        writer.write(stack[0])
        writer.write(stack[0, :3])
    tifffile.imwrite(expect("one-slice.tif", stack[:1], "ZYX", role="labels"), stack[:1])
    tifffile.imwrite(expect("run.tif", stack, "ZYX", role="labels"), stack, truncate=True)
    pairs = noise(6, 7, 2, dtype="f4")
    tifffile.imwrite(expect("pairs.tif", pairs, "YXC", role="image"), pairs)
    path = expect("film.tif", stack, "TYX", role="volume")
    tifffile.imwrite(path, stack, metadata={"axes": "TYX"})
    expect("pillow.tif", stack, "TYX", role="labels", names="TYX")
    refuse("pillow.tif", "axes ZYX, slowest first", role="image", names="YXC")
    tifffile.imwrite(refuse("four.tif", "--input-axes", role="volume"), noise(2, 5, 6, 7))
    path = expect("taken-for-rgb.tif", stack[:3], "ZYX", role="labels", names="ZYX")
    tifffile.imwrite(path, stack[:3], photometric="rgb", planarconfig="separate")
    path = expect("centimetres.tif", stack[0], "YX", spacing=[0.5, 0.25, None])
    tifffile.imwrite(path, stack[0], resolution=(2, 4), resolutionunit="CENTIMETER")


def tiff_hyperstacks() -> None:
    zcyx = noise(3, 2, 5, 5, dtype="u2")
    zyxc = np.moveaxis(zcyx, 1, 3)
    for name, truncate in [("imagej.tif", False), ("imagej-run.tif", True)]:
        metadata = {"axes": "ZCYX", "spacing": 3, "unit": "um"}
        path = expect(name, zyxc, "ZYXC", spacing=[0.5, 0.25, 3], role="volume")
        tifffile.imwrite(
            path,
            zcyx,
            imagej=True,
            resolution=(2, 4),
            metadata=metadata,
            truncate=truncate,
            byteorder=">",
        )
        refuse(name, "2 channels", role="labels")
        expect(name, zyxc, "TYXC", spacing=[0.5, 0.25, None], role="image", names="TCYX")
    path = expect("imagej-film.tif", zyxc, "TYXC")
    tifffile.imwrite(path, zcyx, imagej=True, metadata={"axes": "TCYX"})
    rgb = noise(3, 5, 6, 3)
    path = expect("imagej-rgb.tif", rgb, "ZYXC")
    tifffile.imwrite(path, rgb, imagej=True, metadata={"axes": "ZYXS"})
    tifffile.imwrite(
        expect("rgb.ome.tif", rgb, "ZYXC"), rgb, photometric="rgb", metadata={"axes": "ZYXS"}
    )
    text = "ImageJ=\nimages=9\nchannels=3\nslices=3\nframes=1\n"
    path = expect("bio-formats.tif", rgb, "ZYXC")
    tifffile.imwrite(path, rgb, photometric="rgb", description=text, metadata=None)
    sizes = {
        "PhysicalSizeX": 0.5,
        "PhysicalSizeY": 0.25,
        "PhysicalSizeZ": 3000,
        "PhysicalSizeZUnit": "nm",
    }
    for axes, array in [("ZCYX", zcyx), ("CZYX", zcyx.swapaxes(0, 1))]:
        path = expect(f"{axes}.ome.tif", zyxc, "ZYXC", spacing=[0.5, 0.25, 3])
        tifffile.imwrite(path, array, photometric="minisblack", metadata={"axes": axes, **sizes})
    planes = "".join(f'<TiffData IFD="{2 - z}" FirstZ="{z}" PlaneCount="1"/>' for z in range(3))
    xml = f'<OME><Image><Pixels DimensionOrder="XYCZT" SizeZ="3">{planes}</Pixels></Image></OME>'
    path = expect("reversed.ome.tif", zcyx[::-1, 0], "ZYX")
    tifffile.imwrite(
        path, zcyx[:, 0], photometric="minisblack", description=xml, metadata=None, ome=False
    )
    runs = '<TiffData IFD="0" FirstZ="1" PlaneCount="2"/><TiffData IFD="2"/>'
    elsewhere = '<TiffData PlaneCount="3"><UUID FileName="b.tif">urn:uuid:b</UUID></TiffData>'
    for path, text in [
        (expect("runs.ome.tif", zcyx[[2, 0, 1], 0], "ZYX"), xml.replace(planes, runs)),
        (refuse("gap.ome.tif", "every plane"), xml.replace(planes, '<TiffData IFD="0"/>')),
        (
            refuse("spread.ome.tif", "several files"),
            xml.replace(planes, elsewhere).replace("<OME>", '<OME UUID="urn:uuid:a">'),
        ),
        (refuse("part.ome.tif", "several files"), '<OME><BinaryOnly MetadataFile="a"/></OME>'),
    ]:
        options = {"photometric": "minisblack", "metadata": None, "ome": False}
        tifffile.imwrite(path, zcyx[:, 0], description=text, **options)
    with tifffile.TiffWriter(refuse("two.ome.tif", "2 separate images")) as writer:
        writer.write(zcyx[0, 0])
        writer.write(zcyx[1, 0])


def nrrd_by_pynrrd() -> None:
    def save(path: Path, array: np.ndarray, **header: object) -> None:
        fields = {name.replace("_", " "): value for name, value in header.items()}
        nrrd.write(str(path), array, fields, index_order="C")

    for code in NUMBERS:
        # pynrrd's text goes through float64.
        array = noise(3, 4, 5, dtype=code).astype("f8").astype(code)
        for encoding in ["raw", "gzip", "bzip2", "ascii"]:
            path = expect(f"{code}-{encoding}.nrrd", array, "ZYX")
            save(path, array.astype(">" + code), encoding=encoding)
    save(expect("detached.nhdr", array, "ZYX", spacing=[1, 2, 3]), array, spacings=[1, 2, 3])
    turned = [[0, 2, 0], [-3, 0, 4], [0, 0.5, 0]]
    path = expect("turned.nrrd", array, "ZYX", spacing=[2, 5, 0.5])
    save(path, array, space="LPS", space_directions=turned)
    field, none = noise(3, 4, 5, 2), [np.nan] * 3
    path = expect("vectors.nrrd", field, "ZYXC", spacing=[2, 5, 0.5])
    save(path, field, space="LPS", space_directions=[none, *turned])
    path = expect("list.nrrd", field, "ZYXC")
    save(path, np.moveaxis(field, 3, 0), kinds=["domain"] * 3 + ["list"])
    save(expect("plain-field.nrrd", field, "ZYXC", role="volume"), field)
    save(expect("plain-rgb.nrrd", smooth(), "YXC", role="image"), smooth())
    path = expect("film.nrrd", array, "TYX", role="volume")
    save(path, array, kinds=["space", "space", "time"])


def nifti() -> None:
    def image_of(array: np.ndarray, kind: type = nibabel.Nifti1Image) -> nibabel.Nifti1Image:
        return kind(array.T, np.diag([-0.5, 2, 3, 1]), dtype=array.dtype)

    spacing = [0.5, 2, 3]
    for code in NUMBERS:
        array = noise(3, 4, 5, dtype=code)
        image_of(array).to_filename(expect(f"{code}.nii", array, "ZYX", spacing=spacing))
    image_of(array).to_filename(expect("packed.nii.gz", array, "ZYX", spacing=spacing))
    for name in ["pair.hdr", "other-pair.img", "packed-pair.hdr.gz"]:
        path = expect(name, array, "ZYX", spacing=spacing)
        image_of(array, nibabel.Nifti1Pair).to_filename(path)
    big = nibabel.Nifti1Image(array.T, None, nibabel.Nifti1Header(endianness=">"), dtype="f8")
    big.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"about this scan"))
    big.to_filename(expect("big-endian.nii", array, "ZYX"))
    film = noise(2, 3, 4, 5, dtype="i2")
    image_of(film).to_filename(expect("film.nii", film, "TZYX", spacing=spacing))
    path = expect("vectors.nii", np.moveaxis(film, 0, 3), "ZYXC", spacing=spacing)
    image_of(film[:, None]).to_filename(path)
    rgb = noise(3, 4, 5, 3)
    pixels = rgb.view([("R", "u1"), ("G", "u1"), ("B", "u1")])[..., 0]
    image_of(pixels).to_filename(expect("rgb.nii", rgb, "ZYXC", spacing=spacing))
    image_of(array.astype("c8")).to_filename(refuse("complex.nii", "Complex64"))
    image_of(array, nibabel.Nifti2Image).to_filename(refuse("second.nii.gz", "NIfTI-2"))


def nrrd_by_hand() -> None:
    array = noise(3, 4, 5, dtype="u2")
    raw = array.astype("<u2").tobytes()
    start = "NRRD0005\ntype: ushort\ndimension: 3\nsizes: 5 4 3\nendian: little\n"

    def cases() -> Iterator[tuple[str, bytes]]:
        yield "encoding: hex\n\n", raw.hex("\n", 35).encode()
        yield "encoding: TXT\nkey:=value: 1\n\n", ",\r\n".join(map(str, array.flat)).encode()
        yield "encoding: raw\nline skip: 2\nbyte skip: 3\n\n", b"one\ntwo\nabc" + raw
        yield "encoding: raw\nbyteskip: -1\n\n", b"preamble" + raw
        yield "encoding: gz\nbyte skip: -1\n\n", gzip.compress(b"preamble" + raw)
        yield "encoding: bz2\nlineskip: 1\nbyte skip: 2\n\n", b"one\n" + bz2.compress(b"ab" + raw)
        yield "encoding: raw\ndata file: slice-%02d.raw 0 2 1", b""
        yield "encoding: raw\ndata file: LIST\nslice-00.raw\nslice-01.raw\nslice-02.raw\n", b""
        yield "encoding: raw\ndatafile: with space.raw\n", b""

    (FOLDER / "with space.raw").write_bytes(raw)
    for z, page in enumerate(array):
        page.astype("<u2").tofile(FOLDER / f"slice-{z:02}.raw")
    for number, (rest, data) in enumerate(cases()):
        header = start + rest
        expect(f"typed-{number}.nrrd", array, "ZYX").write_bytes(header.encode() + data)
        windows = header.replace("\n", "\r\n").encode("utf-8-sig")
        expect(f"windows-{number}.nrrd", array, "ZYX").write_bytes(windows + data)
    refuse("lost.nhdr", "lost.raw").write_text(start + "encoding: raw\ndata file: lost.raw\n")
    refuse("zrl.nrrd", "encoding 'zrl'").write_text(start + "encoding: zrl\n\n")


def real_files(data: Path) -> None:
    for path in sorted(data.glob("*/*")):
        more: dict[str, object] = {}
        if path.suffix == ".tif":
            series = tifffile.TiffFile(path).series[0]
            array = series.asarray()
            array = np.moveaxis(array, 0, 2) if series.axes == "CYX" else array
        elif path.suffix in (".nrrd", ".nhdr"):
            array = nrrd.read(str(path), index_order="C")[0]
        elif path.suffix == ".npy":
            array = np.load(path)
        elif path.name == "rgb16.png":
            array = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1]
        elif path.suffix in (".png", ".jpg"):
            array = np.array(Image.open(path))
            more = {"tolerance": 4} if path.suffix == ".jpg" else {}
        else:
            continue
        expect(str(path), array, None, **more)


def main() -> None:
    warnings.simplefilter("ignore")
    if len(sys.argv) > 2:
        real_files(Path(sys.argv[2]))
    else:
        for group in [npy, png, jpeg, tiff_encodings, tiff_stacks, tiff_hyperstacks]:
            group()
        tiff_of_odd_depths()
        nifti()
        nrrd_by_pynrrd()
        nrrd_by_hand()
    (FOLDER / "cases.json").write_text(json.dumps(CASES))


main()
