/**
 * \file
 * \ingroup core
 * \brief The whole library in one include. Link with `pkg-config --libs mxref`.
 */
#ifndef MXREF_MXREF_H
#define MXREF_MXREF_H

#include <mxref/allocator.h>
#include <mxref/batch_loader.h>
#include <mxref/batch_sources.h>
#include <mxref/blob.h>
#include <mxref/byte_source.h>
#include <mxref/csv_source.h>
#include <mxref/data_batch.h>
#include <mxref/dataset.h>
#include <mxref/file_stamp.h>
#include <mxref/image_folder.h>
#include <mxref/image_list.h>
#include <mxref/image_record.h>
#include <mxref/input_split.h>
#include <mxref/input_split_shuffle.h>
#include <mxref/mnist_source.h>
#include <mxref/mt19937.h>
#include <mxref/ndarray.h>
#include <mxref/pack_copy.h>
#include <mxref/pack_layout.h>
#include <mxref/pack_salvage.h>
#include <mxref/pack_scan.h>
#include <mxref/pack_survey.h>
#include <mxref/pooling.h>
#include <mxref/pooling_layer_dataset.h>
#include <mxref/pooling_layer_info.h>
#include <mxref/position.h>
#include <mxref/record_index.h>
#include <mxref/recordio_reader.h>
#include <mxref/recordio_stream.h>
#include <mxref/recordio_writer.h>
#include <mxref/shape.h>
#include <mxref/simd.h>
#include <mxref/static_array.h>
#include <mxref/status.h>
#include <mxref/tensor_shape.h>
#include <mxref/version.h>

#endif
