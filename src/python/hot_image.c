/**
 * \file
 * \brief Decoding and encoding small images, for `mxref.recordio` and `mxref.torch`.
 *
 * `mxref._codec` copies no pixels, but it spends some microseconds a call on sharing memory between
 * C and NumPy. For an image of CIFAR's size that is a quarter of the work, and a copy is far
 * cheaper. So the package sends small images here and large ones there. The library's calls are the
 * same.
 */
#include "hot.h"

#include <mxref/image_codec.h>

/** \brief Gives `(pixels, shape, is_wide)`, with the pixels copied into a `bytearray`. */
static PyObject *described(const mxr_image_view *view) {
    PyObject *pixels =
        PyByteArray_FromStringAndSize(view->pixels, (Py_ssize_t)(view->height * view->row_stride));
    if (view->channels == 1)
        return Py_BuildValue("N(II)i", pixels, view->height, view->width, view->wide);
    return Py_BuildValue("N(III)i", pixels, view->height, view->width, view->channels, view->wide);
}

/**
 * `decode_small(file, colour, bgr, orient) -> (pixels, shape, is_wide)`, or None if the `bytes` are
 * neither JPEG nor PNG. `colour` is an `mxr_image_colour`.
 */
static PyObject *decode_small(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    char *file;
    Py_ssize_t size;
    if (!hot_has_arguments(count, 4) || PyBytes_AsStringAndSize(arguments[0], &file, &size) != 0)
        return NULL;
    if (mxr_image_format_of(file, (size_t)size) == MXR_IMAGE_OTHER) Py_RETURN_NONE;
    mxr_image_decode_options options = {.colour = (mxr_image_colour)PyLong_AsLong(arguments[1]),
                                        .bgr = arguments[2] == Py_True,
                                        .orient = arguments[3] == Py_True};
    if (PyErr_Occurred()) return NULL;

    mxr_image image;
    mxr_error error;
    PyThreadState *thread = PyEval_SaveThread();
    mxr_status status = mxr_image_decode(file, (size_t)size, &options, &image, &error);
    PyEval_RestoreThread(thread);
    if (status != MXR_OK) return hot_raise(&error);
    PyObject *result = described(&image.view);
    mxr_image_destroy(&image);
    return result;
}

/** `encode_small(pixels, height, width, format, quality) -> file`, for grey or BGR `bytes`. */
static PyObject *encode_small(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    char *pixels;
    Py_ssize_t size;
    if (!hot_has_arguments(count, 5) || PyBytes_AsStringAndSize(arguments[0], &pixels, &size) != 0)
        return NULL;
    mxr_image_view view = {.pixels = pixels,
                           .height = (uint32_t)PyLong_AsLong(arguments[1]),
                           .width = (uint32_t)PyLong_AsLong(arguments[2])};
    uint64_t area = (uint64_t)view.height * view.width;
    view.channels = area ? (uint32_t)((uint64_t)size / area) : 0;
    mxr_image_encode_options options = {.format = (mxr_image_format)PyLong_AsLong(arguments[3]),
                                        .quality = (int)PyLong_AsLong(arguments[4]),
                                        .bgr = true};
    if (PyErr_Occurred()) return NULL;

    mxr_image_file file;
    mxr_error error;
    PyThreadState *thread = PyEval_SaveThread();
    mxr_status status = mxr_image_encode(&view, &options, &file, &error);
    PyEval_RestoreThread(thread);
    if (status != MXR_OK) return hot_raise(&error);
    PyObject *result = hot_bytes((mxr_blob){file.data, file.size});
    mxr_image_file_destroy(&file);
    return result;
}

PyMethodDef hot_image_methods[] = {HOT_METHOD(decode_small), HOT_METHOD(encode_small), {0}};
